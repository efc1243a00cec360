"""Say what makes a replay's figures, or a checkpoint's, doubtful."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from dense_armor_ros._checkpoints.archive import read_state, reading
from dense_armor_ros._setup.diagnosis import diagnose
from dense_armor_ros._stream.health import DRIVES_OFF, problems
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.upkeep import events, wear_warnings
from dense_armor_ros._text import printable
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._state import restore

_LEAP = 5.0  # s


def cautions(pipeline: Pipeline, freeze_after: float | None = None) -> Iterator[str]:
    """Check the set-up of a finished replay, and yield a sentence for each problem."""
    pipeline.diagnosis = diagnose(pipeline.case())
    yield from (text for _, text in problems(pipeline, pipeline.counts))
    if 2 * pipeline.counts["drives_off"] > pipeline.counts.total():
        yield DRIVES_OFF
    clock, estimator = pipeline.clock, pipeline.estimator
    yield from (text for count, text in events(estimator).values() if count)
    yield from wear_warnings(pipeline.wear()).values()
    if clock.longest_gap > max(_LEAP, 0.5 * clock.elapsed):
        yield f"the stamps leap ahead by {clock.longest_gap:.3g} s, which counts as time passed"
    if freeze_after and freeze_after > clock.elapsed:
        yield f"--freeze-after is past the end, at {clock.elapsed:.3g} s"


def read_with_cautions(path: Path) -> tuple[Estimator, datetime]:
    """Return a checkpoint's model and when it was saved. Warn if a wrong set-up has spoiled it."""
    with reading(path):
        state = read_state(path)
        findings = state.facts.get("findings", ())
        warn(f"'{path}' was learned under a wrong set-up: {text}" for text in findings)
        return restore(state), datetime.fromisoformat(state.facts["saved"]).astimezone()


def warn(sentences: Iterable[str]) -> None:
    """Print each sentence once, on standard error."""
    for sentence in dict.fromkeys(sentences):
        print(printable(f"warning: {sentence}"), file=sys.stderr)
