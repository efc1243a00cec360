"""`torques replay`."""

from __future__ import annotations

import contextlib
import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from dense_armor_ros._cli.options import messages_of, settings_of, stored_settings
from dense_armor_ros._cli.terminal import print_table, warn
from dense_armor_ros._common.events import PART_FAULTS
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.checkpoints.archive import (
    read_estimator,
    write_state,
)
from dense_armor_ros._storage.checkpoints.saving import (
    CheckpointKeptError,
    check_replaceable,
    keep_beside,
    save_state,
)
from dense_armor_ros._storage.files import claiming, replacing
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.pictures.models import Trace
from dense_armor_ros._tools.replay.journal import ReplayJournal
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros._tools.replay.rows import write_rows
from dense_armor_ros._tools.replay.score import Score
from dense_armor_ros._tools.replay.summary import summarize
from dense_armor_ros.errors import CheckpointError


def run(options: Namespace) -> None:
    """Stream the recording through the node's learner, and report."""
    settings = settings_of(options, stored_settings(options, options.load))
    pipeline = Pipeline(settings, load=options.load)
    score = Score(options.freeze_after or 0.0)
    trace = Trace()
    messages = messages_of(options, settings)
    journal = ReplayJournal(pipeline, options.journal) if options.journal else None
    steps = play(
        pipeline, messages, options.freeze_after, bool(options.out or options.plot), journal
    )
    with contextlib.ExitStack() as stack:
        if options.save:  # a file that is in use or corrupt is refused before a long replay
            stack.enter_context(claiming(options.save))
            if options.save.exists() and not options.force:
                read_estimator(options.save)
        if options.out:
            steps = write_rows(stack.enter_context(replacing(options.out)), steps)
        for step in steps:
            score.add(step)
            if options.plot:
                trace.add(step)
        estimator = pipeline.estimator
        if options.save:
            estimator.flush()
        summary = summarize(pipeline, score, options.freeze_after, journal)
        refusal = _save(pipeline, options.save, options.force) if options.save else None

    if options.plot:
        title = f"{options.recording.name}, {settings.optimizer}"
        trace.draw(options.plot, title, summary["events"], options.freeze_after)
    warn(summary["warnings"])
    if options.json:
        print(json.dumps(summary, indent=2))
    else:
        _print(summary, options.freeze_after)
    if refusal:
        raise refusal


def _save(pipeline: Pipeline, path: Path, force: bool) -> CheckpointKeptError | None:
    """Write the checkpoint. Return a refusal, which is to come after the results."""
    try:
        check_replaceable(pipeline.estimator.robot, path)
    except CheckpointError:
        if not force:
            raise
        warn([f"the file that was there is kept as '{keep_beside(path)}'"])
        write_state(pipeline.state(), path)
        return None
    try:
        if remark := save_state(pipeline.state(), path):
            warn([remark])
    except CheckpointKeptError as refusal:
        return refusal
    return None


def _print(summary: dict[str, Any], freeze: float | None) -> None:
    if summary["scored"]:
        part = "while learning" if freeze is None else f"frozen after {freeze:g} s"
        joints = [*summary["joints"].items(), ("all", summary)]
        rows = [(name, joint["rmse"], joint["urdf_rmse"]) for name, joint in joints]
        print_table(f"RMSE in Nm, {part}", ["joint", summary["optimizer"], "URDF alone"], rows)
    skipped = "".join(f", {count} {cause}" for cause, count in summary["skipped"].items())
    print(f"{summary['samples']} samples: {summary['learned']} learned{skipped}")
    print("step: {p50:.0f} us median, {p99:.0f} us p99".format(**summary["step_us"]))
    print(f"contacts: {summary['contacts']}; payload: {summary['payload_mass']:+.2f} kg")
    for event in (event for event in summary["events"] if event.kind in PART_FAULTS):
        print(f"at {event.start:.1f} s: {event.message}")
    if summary["ready_at"] is not None:
        print(f"ready at {summary['ready_at']:.1f} s")
    elif summary["needs_motion"]:
        print(printable(f"not ready: too little motion in {', '.join(summary['needs_motion'])}"))
    else:
        print("not ready: see the warnings")
    for name, rmse in summary["shadows"].items():
        print(f"running error of {name} at the end: {rmse:.3f} Nm")
