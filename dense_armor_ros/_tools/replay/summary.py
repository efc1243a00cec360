"""Sum up a finished replay, and say what makes its figures doubtful."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dense_armor_ros._stream.diagnostics.model_warnings import (
    SPOILED,
    model_warnings,
    wear_warnings,
)
from dense_armor_ros._stream.diagnostics.problems import DRIVES_OFF, problems
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.replay.journal import ReplayJournal
from dense_armor_ros._tools.replay.score import Score

_LEAP = 5.0  # s


def cautions(
    pipeline: Pipeline, freeze_after: float | None = None, with_check: bool = True
) -> Iterator[str]:
    """Check the set-up of a finished replay, and yield a sentence for each problem."""
    if with_check:
        pipeline.check_setup()
    yield from (text for _, text in problems(pipeline, pipeline.counts))
    if 2 * pipeline.counts["drives_off"] > pipeline.counts.total():
        yield DRIVES_OFF
    clock = pipeline.input.clock
    estimator = pipeline.estimator
    yield from (text for count, text in model_warnings(estimator).values() if count)
    if estimator.status.spoiled:
        yield SPOILED
    yield from wear_warnings(pipeline.estimator.wear()).values()
    if clock.longest_gap > max(_LEAP, 0.5 * clock.elapsed):
        yield f"the stamps leap ahead by {clock.longest_gap:.3g} s, which counts as time passed"
    if freeze_after and freeze_after > clock.elapsed:
        yield f"--freeze-after is past the end, at {clock.elapsed:.3g} s"


def summarize(
    pipeline: Pipeline,
    score: Score,
    freeze_after: float | None = None,
    journal: ReplayJournal | None = None,
) -> dict[str, Any]:
    """Close the journal, and return what `torques replay --json` prints."""
    warnings = list(dict.fromkeys(cautions(pipeline, freeze_after)))
    pipeline.estimator.end_contact()
    score.add_events(last_events := pipeline.take_events())
    if journal and (error := journal.close(last_events)):
        warnings.append(error)
    skipped = dict(pipeline.counts)
    summary: dict[str, Any] = score.summary() | {
        "optimizer": pipeline.settings.optimizer,
        "learned": skipped.pop("learned", 0),
        "skipped": skipped,
        "rollbacks": pipeline.estimator.status.rollbacks,
        "shadows": pipeline.shadows.rmse,
        "wear": [
            entry.fields | {"joint": pipeline.driver_name(entry.joint)}
            for entry in pipeline.estimator.wear()
            if entry.alarming
        ],
        "needs_motion": pipeline.estimator.status.unready,
        "warnings": warnings,
    }
    if pipeline.estimator.status.spoiled or any(
        finding.spoils_model for finding in pipeline.findings()
    ):
        summary["ready_at"] = None  # and what was taken for wear was the model's own drift
        summary["events"] = [event for event in summary["events"] if event.kind != "wear"]
    return summary
