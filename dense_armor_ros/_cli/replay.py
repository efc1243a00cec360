"""`torques replay`."""

from __future__ import annotations

import contextlib
import json
from argparse import Namespace
from typing import Any

from dense_armor_ros import checkpoint
from dense_armor_ros._cli.cautions import cautions, warn
from dense_armor_ros._cli.options import check_outputs, messages_of, settings_of
from dense_armor_ros._cli.pictures import Trace
from dense_armor_ros._cli.playback import play
from dense_armor_ros._cli.rows import write_rows
from dense_armor_ros._cli.score import Score
from dense_armor_ros._cli.terminal import print_table
from dense_armor_ros._files import replacing
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm._optimizers import OPTIMIZERS, name_of


def run(options: Namespace) -> None:
    """Stream the recording through the node's learner, and report."""
    check_outputs(options)
    if options.save and options.save.exists():
        checkpoint.load(options.save)  # a corrupt one is refused now, and not after a long replay
    settings = settings_of(options, _stored_settings(options))
    pipeline = Pipeline(settings, load=options.load)
    score, trace = Score(options.freeze_after or 0.0), Trace()
    steps = play(pipeline, messages_of(options, settings), options.freeze_after)
    with contextlib.ExitStack() as stack:
        if options.out:
            steps = write_rows(stack.enter_context(replacing(options.out)), steps)
        for step in steps:
            score.add(step)
            if options.plot:
                trace.add(step)

    if options.save:
        checkpoint.save(pipeline.learner, options.save)
    if options.plot:
        title = f"{options.recording.name}, {settings.optimizer}"
        trace.draw(options.plot, title, options.freeze_after)
    skipped = dict(pipeline.counts)
    summary = score.summary() | {
        "optimizer": settings.optimizer,
        "learned": skipped.pop("learned", 0),
        "skipped": skipped,
        "rollbacks": pipeline.learner._trainer.guard.rollbacks,
    }
    warn(cautions(pipeline, options.freeze_after))
    if options.json:
        print(json.dumps(summary, indent=2))
    else:
        _print(summary, options.freeze_after)


def _stored_settings(options: Namespace) -> Settings | None:
    """Go on with a loaded checkpoint's optimizer, unless the options name another."""
    if not options.load:
        return None
    optimizer = checkpoint.load(options.load).optimizer
    return Settings(name_of(optimizer), optimizers=OPTIMIZERS | {name_of(optimizer): optimizer})


def _print(summary: dict[str, Any], freeze: float | None) -> None:
    if summary["scored"]:
        part = "while learning" if freeze is None else f"frozen after {freeze:g} s"
        joints = summary["joints"] | {"all": summary}
        rows = [(name, joint["rmse"], joint["urdf_rmse"]) for name, joint in joints.items()]
        print_table(f"RMSE in Nm, {part}", ["joint", summary["optimizer"], "URDF alone"], rows)
    skipped = "".join(f", {count} {cause}" for cause, count in summary["skipped"].items())
    print(f"{summary['samples']} samples: {summary['learned']} learned{skipped}")
    print("step: {p50:.0f} us median, {p99:.0f} us p99".format(**summary["step_us"]))
    print(f"contacts: {summary['contacts']}; payload: {summary['payload_mass']:+.2f} kg")
