"""`torques compare`."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

from dense_armor_ros._cli.options import messages_of, settings_of
from dense_armor_ros._cli.terminal import print_table, progress, warn
from dense_armor_ros._common.text import printable
from dense_armor_ros._tools.pictures.models import draw_comparison
from dense_armor_ros._tools.replay.baseline import beside_observer
from dense_armor_ros._tools.replay.playback import default_split, score
from dense_armor_ros._tools.replay.summary import cautions

_KINDS = ("frozen", "live")
_LONGEST_NAME = 22


def run(options: Namespace) -> None:
    """Replay the recording twice with each optimizer, and score the same part each time."""
    settings = settings_of(options).changed({"learning": True, "shadows": ()})
    messages = list(messages_of(options, settings))
    split = options.freeze_after
    split = default_split(settings, messages) if split is None else split

    results: dict[str, dict[str, Any]] = {}
    doubts: list[str] = []
    with progress("comparing") as advance:
        for name in settings.optimizers:
            chosen = settings.changed({"optimizer": name})
            results[name] = {}
            for kind in _KINDS:
                result, pipeline = score(chosen, messages, split, kind == "frozen")
                results[name][kind] = result.summary()
                doubts += cautions(pipeline, with_check=name == "rls")  # it is the same for all
            advance(len(results) / len(settings.optimizers))
        external = beside_observer(settings, messages, split)
    warn(doubts)

    last = results[name]["live"]
    heads = [*last["joints"], "all"]
    panels = {
        kind: {"URDF alone": _errors(last, "urdf_rmse")}
        | {name: _errors(result[kind], "rmse") for name, result in results.items()}
        for kind in _KINDS
    }
    draw_comparison(options.plot, f"{options.recording.name}, after {split:g} s", heads, panels)
    best = min(results, key=lambda name: results[name]["frozen"]["rmse"])
    if options.json:
        summary = {"freeze_after": split, "best": best, "optimizers": results}
        print(json.dumps(summary | {"external_torque": external and external._asdict()}, indent=2))
        return
    for kind, errors in panels.items():
        rows: list[Any] = list(zip(map(_short, heads), *errors.values(), strict=True))
        times = (f"{result[kind]['step_us']['p50']:.0f}" for result in results.values())
        rows.append(("step, us", "", *times))
        print_table(f"{kind} RMSE in Nm after {split:g} s", ["", *errors], rows)
    if external:
        rows = list(zip(map(_short, heads), *external, strict=True))
        title = f"external torque in Nm after {split:g} s, frozen; in free motion it is all error"
        print_table(title, ["", "this learner", "baseline: momentum observer"], rows)
    print(f"best: {best}, with a frozen error of {panels['frozen'][best][-1]:.3f} Nm")
    print(f"picture: {printable(options.plot)}")


def _short(name: str) -> str:
    """Keep the end of a long name, so that the table fits 100 columns."""
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]


def _errors(summary: dict[str, Any], key: str) -> list[float]:
    return [part[key] for part in (*summary["joints"].values(), summary)]
