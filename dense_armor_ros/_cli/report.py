"""`torques report`."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from dense_armor_ros._cli.terminal import print_table, progress, read_with_cautions
from dense_armor_ros._common.text import printable
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.pictures.models import draw_friction, draw_trend
from dense_armor_ros._tools.report.figures import UNITS, Figures, friction_curves, joint_figures
from dense_armor_ros._tools.report.outliers import Outlier, outliers
from dense_armor_ros._tools.report.summary import summary
from dense_armor_ros.errors import CheckpointError

_UNDETERMINED = "? marks what the data has not determined"


def run(options: Namespace) -> None:
    """Report on one checkpoint, or put several side by side."""
    (_one if len(options.checkpoints) == 1 else _several)(options)
    if options.plot and not options.json:
        print(printable(f"picture: {options.plot}"))


def _one(options: Namespace) -> None:
    (path,) = options.checkpoints
    estimator, saved = read_with_cautions(path)
    report = {"file": str(path), "saved": saved.isoformat(), **summary(estimator)}
    if options.plot:
        draw_friction(
            options.plot, f"Friction in {path.name}", friction_curves(estimator.physical_model)
        )
    if options.json:
        print(json.dumps(report, indent=2))
        return
    rows = [
        (joint if name == "coulomb" else "", name, *_cells(figure), UNITS[name])
        for joint, figures in report["joints"].items()
        for name, figure in figures.items()
    ]
    payload = report["payload"]
    links = report["links"]
    rows.append((f"payload at {payload['frame']}", "mass", *_cells(payload["mass"]), "kg"))
    if com := payload["com"]:
        for axis, value, stddev in zip("xyz", com["value"], com["stddev"], strict=True):
            rows.append(("", f"com {axis}", *_cells({"value": value, "stddev": stddev}), "m"))
    title = f"{report['robot']} on {saved:%Y-%m-%d}, with {report['seconds_learned']:.0f} s learned"
    print_table(title, ["", "", "learned", "2 stddev", "URDF", ""], rows)
    print(f"{_UNDETERMINED}. For a prismatic joint, read N for Nm, m for rad and kg for kg m^2.")
    print(
        f"Of the {links['combinations']} combinations of the links' inertias that affect torque, "
        f"the data has determined {links['determined']}. The others lean on the URDF."
    )
    if joints := report["needs_motion"]:
        print(printable(f"Needs more motion, as from `torques teach`: {', '.join(joints)}"))


def _several(options: Namespace) -> None:
    paths = options.checkpoints
    dates = []
    arms: list[Figures] = []
    with progress("reading") as advance:
        for path in paths:
            estimator, saved = read_with_cautions(path)
            if arms and estimator.robot.names != tuple(arms[0]):
                raise CheckpointError(
                    f"checkpoints '{paths[0]}' and '{path}' have different joints: "
                    "compare arms of one model"
                )
            arms.append(joint_figures(estimator.physical_model))
            dates.append(saved)
            advance(len(arms) / len(paths))
    marks = outliers(arms, estimator.model.regressor.nominal_error, Settings().wear_threshold)
    if options.plot:
        draw_trend(options.plot, paths, dates, arms, marks)
    if not options.json:
        _print_several(paths, dates, arms, marks)
        return
    checkpoints = [
        {
            "file": str(path),
            "saved": saved.isoformat(),
            "joints": {
                joint: {n: f._asdict() for n, f in own.items()} for joint, own in arm.items()
            },
        }
        for path, saved, arm in zip(paths, dates, arms, strict=True)
    ]
    found = [{"file": str(paths[mark.place]), **mark._asdict()} for mark in marks]
    print(json.dumps({"checkpoints": checkpoints, "outliers": found}, indent=2))


def _print_several(
    paths: Sequence[Path], dates: Sequence[datetime], arms: Sequence[Figures], marks: list[Outlier]
) -> None:
    signs = {mark[:3]: "*" for mark in marks}
    for quantity in ("coulomb", "offset"):
        rows = [[str(path), f"{saved:%Y-%m-%d}"] for path, saved in zip(paths, dates, strict=True)]
        for place, arm in enumerate(arms):
            for joint, own in arm.items():
                sign = signs.get((joint, quantity, place), "" if own[quantity].determined else "?")
                rows[place].append(f"{sign}{own[quantity].value:.3f}")
        print_table(f"{quantity} in Nm; {_UNDETERMINED}", ["", "saved", *arms[0]], rows)
    for joint, quantity, place, value, median in marks:
        where = f"{value:.3f} Nm in '{paths[place]}', against a median of {median:.3f}"
        print(printable(f"* {joint} stands out: its {quantity} is {where}"))
    if not marks:
        print("No joint stands out.")


def _cells(figure: Mapping[str, Any]) -> tuple[str, float, float | str]:
    sign = "" if figure.get("determined", True) else "?"
    urdf = figure.get("urdf")
    return f"{sign}{figure['value']:.3f}", 2.0 * figure["stddev"], "" if urdf is None else urdf
