"""`torques report`."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from dense_armor_ros._cli.outputs import print_written
from dense_armor_ros._cli.terminal import print_table, progress, read_with_cautions
from dense_armor_ros._common.text import printable
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.pages.models import write_models_page
from dense_armor_ros._tools.pictures.models import draw_joints, draw_trend
from dense_armor_ros._tools.report.concerns import concerns, doubts
from dense_armor_ros._tools.report.figures import UNITS
from dense_armor_ros._tools.report.learned import Learned
from dense_armor_ros._tools.report.outliers import Outlier, outliers
from dense_armor_ros._tools.report.summary import summary
from dense_armor_ros.errors import CheckpointError

_UNDETERMINED = "? marks what the data has not determined"


def run(options: Namespace) -> None:
    """Report on one checkpoint, or put several side by side."""
    (_one if len(options.checkpoints) == 1 else _several)(options)
    print_written(options)


def _one(options: Namespace) -> None:
    (path,) = options.checkpoints
    estimator, facts = read_with_cautions(path)
    learned = Learned.of(path, estimator, facts)
    report = _origin(learned) | summary(learned) | _verdict([learned], [])
    if options.plot:
        draw_joints(options.plot, learned)
    if options.html:
        write_models_page(options.html, [learned], [])
    if options.json:
        print(json.dumps(report, indent=2))
        return
    rows = [
        (joint if name == "coulomb" else "", name, *_cells(figures[name]), unit)
        for joint, figures in report["joints"].items()
        for name, unit in UNITS.items()
    ]
    payload = report["payload"]
    links = report["links"]
    rows.append((f"payload at {payload['frame']}", "mass", *_cells(payload["mass"]), "kg"))
    if com := payload["com"]:
        for axis, value, stddev in zip("xyz", com["value"], com["stddev"], strict=True):
            rows.append(("", f"com {axis}", *_cells({"value": value, "stddev": stddev}), "m"))
    seconds = report["seconds_learned"]
    title = f"{report['robot']} on {learned.taken:%Y-%m-%d}, with {seconds:.0f} s learned"
    print_table(title, ["", "", "learned", "2 stddev", "URDF", ""], rows)
    print(f"{_UNDETERMINED}. For a prismatic joint, read N for Nm, m for rad and kg for kg m^2.")
    print(
        f"Of the {links['combinations']} combinations of the links' inertias that affect torque, "
        f"the data has determined {links['determined']}. The others lean on the URDF."
    )
    _print_ripple(report["joints"])
    if joints := report["needs_motion"]:
        print(printable(f"Needs more motion, as from `torques teach`: {', '.join(joints)}"))
    _print_concerns(report)


def _print_ripple(joints: Mapping[str, Any]) -> None:
    rows = [
        (joint, f"{line['order']:.1f}", line["amplitude"])
        for joint, figures in joints.items()
        for line in figures["ripple"]
    ]
    if rows:
        print_table("Ripple of the gears", ["", "cycles a turn", "amplitude, Nm"], rows)
    else:
        print("No ripple stands clear of the noise.")


def _several(options: Namespace) -> None:
    paths = options.checkpoints
    checkpoints: list[Learned] = []
    with progress("reading") as advance:
        for path in paths:
            estimator, facts = read_with_cautions(path)
            if checkpoints and estimator.robot.names != tuple(checkpoints[0].figures):
                raise CheckpointError(
                    f"checkpoints '{paths[0]}' and '{path}' have different joints: "
                    "compare arms of one model"
                )
            checkpoints.append(Learned.of(path, estimator, facts))
            advance(len(checkpoints) / len(paths))
    marks = outliers(checkpoints, Settings().wear_threshold)
    if options.plot:
        draw_trend(options.plot, checkpoints, marks)
    if options.html:
        write_models_page(options.html, checkpoints, marks)
    if not options.json:
        _print_several(checkpoints, marks)
        return
    found = [{"file": str(paths[mark.place]), **mark._asdict()} for mark in marks]
    report = {"checkpoints": [*map(_as_json, checkpoints)], "outliers": found}
    print(json.dumps(report | _verdict(checkpoints, marks), indent=2))


def _origin(checkpoint: Learned) -> dict[str, Any]:
    times = {"saved": checkpoint.saved.isoformat(), "taken": checkpoint.taken.isoformat()}
    return {"file": str(checkpoint.path), "arm": checkpoint.arm, **times}


def _verdict(checkpoints: Sequence[Learned], marks: Sequence[Outlier]) -> dict[str, Any]:
    names = [str(each.path) for each in checkpoints]
    found = [
        {key: getattr(each, key) for key in ("sentence", "advice", "joint", "quantity")}
        | {"file": names[each.places[-1]]}
        for each in concerns(checkpoints, marks, names)
    ]
    return {"concerns": found, "doubts": list(doubts(checkpoints, names))}


def _print_concerns(verdict: Mapping[str, Any]) -> None:
    for concern in verdict["concerns"]:
        print(printable(f"* {concern['sentence']} {concern['advice']}"))


def _as_json(checkpoint: Learned) -> dict[str, Any]:
    joints = {
        joint: {name: figure._asdict() for name, figure in figures.items()}
        | {"ripple": checkpoint.signatures.lines_of(index)}
        for index, (joint, figures) in enumerate(checkpoint.figures.items())
    }
    return _origin(checkpoint) | {"joints": joints}


def _print_several(checkpoints: Sequence[Learned], marks: list[Outlier]) -> None:
    signs = {(*mark[:2], place): "*" for mark in marks for place in mark.since or [mark.place]}
    for quantity in ("coulomb", "offset"):
        rows = [[str(each.path), f"{each.taken:%Y-%m-%d}"] for each in checkpoints]
        for place, each in enumerate(checkpoints):
            for joint, own in each.figures.items():
                sign = signs.get((joint, quantity, place), "" if own[quantity].determined else "?")
                rows[place].append(f"{sign}{own[quantity].value:.3f}")
        heads = ["", "date", *checkpoints[0].figures]
        print_table(f"{quantity} in Nm; {_UNDETERMINED}", heads, rows)
    verdict = _verdict(checkpoints, marks)
    _print_concerns(verdict)
    for line in ["No joint stands out."] * (not verdict["concerns"]) + verdict["doubts"]:
        print(printable(line))


def _cells(figure: Mapping[str, Any]) -> tuple[str, float, float | str]:
    sign = "" if figure.get("determined", True) else "?"
    urdf = figure.get("urdf")
    return f"{sign}{figure['value']:.3f}", 2.0 * figure["stddev"], "" if urdf is None else urdf
