"""The page of one or more checkpoints: what stands out, and then each joint's charts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dense_armor_ros._common.text import listed, printable
from dense_armor_ros._tools.pages import rounded, write_page
from dense_armor_ros._tools.report.figures import friction_curves
from dense_armor_ros._tools.report.learned import Learned, short_names, spans_days
from dense_armor_ros._tools.report.outliers import Outlier

_MOST_CURVES = 8  # in one chart


def write_models_page(path: Path, checkpoints: Sequence[Learned], marks: Sequence[Outlier]) -> None:
    """Write the page. Joints that stand out or are warned of come first."""
    names = [printable(name) for name in short_names(checkpoints)]
    dated = spans_days(checkpoints)
    concerns = [(mark.joint, mark.place, f"{mark.sentence(names[mark.place])}.") for mark in marks]
    latest_wear = {
        (entry.joint, entry.quantity, None if dated else place): (place, entry)
        for place, each in sorted(enumerate(checkpoints), key=lambda pair: pair[1].saved)
        for entry in each.wear
    }
    concerns += [
        (entry.joint, place, f"In '{names[place]}', the {entry.sentence}.")
        for place, entry in latest_wear.values()
    ]
    evenly = np.linspace(len(checkpoints) - 1, 0, _MOST_CURVES // 2).round().astype(int).tolist()
    wanted = [*evenly, *(place for _, place, _ in concerns), *range(len(checkpoints))]
    drawn = sorted(list(dict.fromkeys(wanted))[:_MOST_CURVES])
    curves = {place: friction_curves(checkpoints[place].model) for place in drawn}
    all_joints = list(checkpoints[0].figures)
    joints = []
    for name in dict.fromkeys([*(joint for joint, _, _ in concerns), *all_joints]):
        index = all_joints.index(name)
        overlays = [
            {
                "place": place,
                "speed": rounded(curves[place][name].speed),
                "friction": rounded(curves[place][name].torque),
                "spectrum": rounded(checkpoints[place].signatures.spectrum_of(index)),
                "lines": checkpoints[place].signatures.lines_of(index),
            }
            for place in drawn
        ]
        trends = {what: _trend(checkpoints, name, what) for what in ("coulomb", "offset")}
        marked = [place for joint, place, _ in concerns if joint == name]
        joints.append({"name": printable(name), "overlays": overlays, "marked": marked, **trends})
    data = {
        "names": names,
        "saved": [1e3 * each.saved.timestamp() for each in checkpoints] if dated else None,
        "joints": joints,
    }
    write_page(
        path,
        "models.html",
        robot=printable(checkpoints[0].model.regressor.robot.urdf.name),
        span=[extreme(each.saved for each in checkpoints) for extreme in (min, max)],
        concerns=[printable(sentence) for _, _, sentence in concerns],
        unlearned=[
            printable(f"'{name}' needs more motion in {listed(each.needs_motion)}.")
            for name, each in zip(names, checkpoints, strict=True)
            if each.needs_motion
        ],
        data=data,
    )


def _trend(checkpoints: Sequence[Learned], joint: str, quantity: str) -> dict[str, Any]:
    values, stddevs, determined = zip(
        *(c.figures[joint][quantity] for c in checkpoints), strict=True
    )
    return {"value": rounded(values), "stddev": rounded(stddevs), "determined": determined}
