"""The page of one or more checkpoints: what stands out, and then each joint's charts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dense_armor_ros._common.text import printable, short_labels
from dense_armor_ros._tools.pages import rounded, write_page
from dense_armor_ros._tools.report.concerns import Concern, concerns, doubts
from dense_armor_ros._tools.report.figures import UNITS, friction_curves
from dense_armor_ros._tools.report.learned import Learned, histories, is_history, short_names
from dense_armor_ros._tools.report.outliers import Outlier, ripple_at
from dense_armor_ros._tools.report.summary import summary

_MOST_CURVES = 8  # in one chart
_LONGEST_LABEL = 22


def write_models_page(path: Path, checkpoints: Sequence[Learned], marks: Sequence[Outlier]) -> None:
    """Write the page. The joints that something holds against come first."""
    names = [printable(name) for name in short_names(checkpoints)]
    found = concerns(checkpoints, marks, names)
    evenly = np.linspace(len(checkpoints) - 1, 0, _MOST_CURVES // 2).round().astype(int).tolist()
    wanted = [0, *(concern.places[-1] for concern in found), *evenly, *range(len(checkpoints))]
    drawn = sorted(list(dict.fromkeys(wanted))[:_MOST_CURVES])
    curves = {place: friction_curves(checkpoints[place].model) for place in drawn}
    all_joints = list(checkpoints[0].figures)
    joints = []
    for name in dict.fromkeys([*(each.joint for each in found if each.joint), *all_joints]):
        index = all_joints.index(name)
        overlays = [
            {
                "place": place,
                "speed": rounded(curves[place][name].speed),
                "friction": rounded(curves[place][name].torque),
                "spectrum": _spectrum(checkpoints[place], index),
                "lines": checkpoints[place].signatures.lines_of(index),
            }
            for place in drawn
        ]
        own = [each for each in found if each.joint == name]
        marked = {
            quantity: [place for each in own if each.quantity == quantity for place in each.places]
            for quantity in ("friction", "offset", "ripple")
        }
        joints.append(
            {"name": printable(name), "overlays": overlays, "marked": marked, "concern": bool(own)}
            | {what: _trend(checkpoints, name, what) for what in ("coulomb", "offset")}
            | {"ripple": _ripple_trend(checkpoints, index, own)}
        )
    dated = is_history(checkpoints)
    data = {
        "names": names,
        "labels": short_labels(names, _LONGEST_LABEL),
        "taken": [1e3 * each.taken.timestamp() for each in checkpoints] if dated else None,
        "joints": joints,
    }
    robots = dict.fromkeys(printable(each.model.regressor.robot.urdf.name) for each in checkpoints)
    arms = histories(checkpoints)
    write_page(
        path,
        "models.html",
        robot=", ".join(robots),
        span=[extreme(each.taken for each in checkpoints) for extreme in (min, max)],
        concerns=[each._replace(sentence=printable(each.sentence)) for each in found],
        doubts=list(map(printable, doubts(checkpoints, names))),
        report=summary(checkpoints[arms[0][-1]]) if len(arms) == 1 else None,
        units=UNITS,
        printable=printable,
        data=data,
    )


def _spectrum(checkpoint: Learned, joint: int) -> list[float | None] | None:
    spectrum = checkpoint.signatures.spectrum_of(joint)
    return rounded(spectrum) if spectrum.any() else None


def _trend(checkpoints: Sequence[Learned], joint: str, quantity: str) -> dict[str, Any]:
    figures = (each.figures[joint][quantity] for each in checkpoints)
    values, stddevs, determined = zip(*figures, strict=True)
    return {"value": rounded(values), "stddev": rounded(stddevs), "determined": determined}


def _ripple_trend(checkpoints: Sequence[Learned], joint: int, own: Sequence[Concern]) -> Any:
    """Return the amplitudes of a line that has grown, if there is one."""
    if not (order := next((each.order for each in own if each.order), None)):
        return None
    amplitudes = (ripple_at(each, joint, order) for each in checkpoints)
    return {"order": order, "value": rounded(np.nan if a is None else a for a in amplitudes)}
