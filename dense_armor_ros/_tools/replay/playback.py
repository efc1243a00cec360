"""Run messages through a pipeline, as the node does."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence

from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._stream.step import Step
from dense_armor_ros._tools.replay.journal import ReplayJournal
from dense_armor_ros._tools.replay.score import Score
from dense_armor_ros._tools.replay.summary import cautions
from dense_armor_ros.errors import RecordingError


def play(
    pipeline: Pipeline,
    messages: Iterable[Message],
    freeze_after: float | None = None,
    with_wrench: bool = False,
    journal: ReplayJournal | None = None,
) -> Iterator[Step]:
    """Yield a step for each message. Raise at the end if none could be predicted."""
    freeze = math.inf if freeze_after is None else freeze_after
    any_predicted = False
    for message in messages:
        began = time.perf_counter()
        predicted = pipeline.predict(message)
        seconds = time.perf_counter() - began
        now = pipeline.input.clock.place(message.stamp)
        if predicted is None:
            yield Step(now)
            continue
        estimator = pipeline.estimator
        any_predicted = True
        step = Step(now, pipeline.names, predicted, stddev=estimator.stddev())
        if now >= freeze:
            estimator.set_learning(False)
        began = time.perf_counter()
        usable = pipeline.learn()
        seconds += time.perf_counter() - began
        pipeline.shadows.catch_up()
        if usable:
            contact = estimator.contact
            urdf = estimator.latest.urdf if pipeline.driven else None  # brakes' torque is not seen
            wrench = estimator.wrench() if with_wrench else None
            external = estimator.external_torque() if with_wrench else None
            step = step._replace(contact=contact, urdf=urdf, wrench=wrench, external=external)
        if pipeline.awaits_check:
            pipeline.check_setup()
        events = pipeline.take_events()
        if journal:
            journal.add(message, events)
        mass = estimator.payload.mass
        ready = pipeline.ready
        yield step._replace(
            measured=pipeline.effort,
            payload_mass=mass,
            seconds=seconds,
            ready=ready,
            events=events,
        )
    if not any_predicted:
        causes = "; ".join(cautions(pipeline))
        raise RecordingError(f"no sample is usable: {causes or dict(pipeline.counts)}")


def score(
    settings: Settings, messages: Sequence[Message], split: float, frozen: bool = True
) -> tuple[Score, Pipeline]:
    """Score what follows the first `split` seconds, with learning stopped there or not."""
    pipeline = Pipeline(settings)
    result = Score(split)
    for step in play(pipeline, messages, split if frozen else None):
        result.add(step)
    if not result.scored:
        lack = f"nothing to score after {split:g} s"
    elif not pipeline.counts["learned"]:
        lack = f"nothing to learn from before {split:g} s"
    else:
        return result, pipeline
    length = f"{lack}, in a recording of {pipeline.input.clock.elapsed:.3g} s"
    raise RecordingError("; ".join([length, *cautions(pipeline)]))


def default_split(settings: Settings, messages: Sequence[Message]) -> float:
    """Return two thirds of the recording's length, as a round number."""
    pipeline = Pipeline(settings)
    for message in messages:
        pipeline.predict(message)
    return float(f"{pipeline.input.clock.elapsed * 2 / 3:.3g}")
