"""A case of the scorecard, its targets, and the replay that all cases share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._common.message import Message
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._stream.step import Step
from dense_armor_ros._tools.observer import JointLog, external_torques, tip_forces
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros._tools.replay.score import Score
from dense_armor_ros._tools.replay.summary import summarize
from simulation.log import Log

Figures = dict[str, float]


class Target(NamedTuple):
    """The range in which a figure should lie."""

    least: float = -math.inf
    most: float = math.inf

    def met(self, value: float) -> bool:
        """Tell whether the value is in the range, give or take its rounding."""
        return self.least - 1e-6 <= value <= self.most + 1e-6

    def __str__(self) -> str:
        """Put the range into words."""
        if self.least == self.most:
            return f"{self.most:g}"
        if math.isfinite(self.most - self.least):
            return f"{self.least:g} to {self.most:g}"
        return f"at most {self.most:g}" if self.most < math.inf else f"at least {self.least:g}"


NONE = Target(0, 0)
YES = Target(1, 1)
HONEST = Target(0.9, 0.99)


class Case(NamedTuple):
    """Something to measure.

    Attributes:
        measure: Returns the figures: of a seed if the case is `seeded`, else with no argument.
        targets: For those figures that have one.
        at_hand: Whether the files that it needs are on this computer.
    """

    name: str
    measure: Callable[..., Figures]
    targets: Mapping[str, Target]
    at_hand: bool = True
    seeded: bool = True


class Replay(NamedTuple):
    """What `torques replay` gives for each sample and in sum, and the pipeline at its end."""

    steps: list[Step]
    summary: dict[str, Any]
    pipeline: Pipeline

    def column(self, field: str) -> np.ndarray:
        """Return a field of every step, with NaN where it has none."""
        values = [getattr(step, field) for step in self.steps]
        missing = np.nan * np.array(next(value for value in values if value is not None))
        return np.array([missing if value is None else value for value in values], float)


def replay(
    pipeline: Pipeline,
    samples: Iterable[Message],
    freeze: float | None = None,
    with_wrench: bool = False,
) -> Replay:
    """Run the samples through the pipeline."""
    steps = list(play(pipeline, samples, freeze, with_wrench))
    score = Score(freeze or 0.0)
    for step in steps:
        score.add(step)
    return Replay(steps, summarize(pipeline, score, freeze), pipeline)


def replay_log(log: Log, freeze: float | None = None, **parameters: Any) -> Replay:
    """Replay a simulated log with these parameters."""
    pipeline = Pipeline(Settings().changed(parameters))
    return replay(pipeline, messages(log), freeze, bool(log.pushes) and log.force is not None)


def messages(log: Log) -> list[Message]:
    """Turn a simulated log into what a driver and its cell send."""
    announced = log.announced
    rows = enumerate(zip(log.stamps.tolist(), log.position, log.velocity, log.effort, strict=True))
    return [Message(1.0 + t, t, log.names, *arrays, announced.get(i)) for i, (t, *arrays) in rows]


def spans(flags: np.ndarray) -> list[tuple[int, int]]:
    """Return the first and the last index of each run of true flags."""
    edges = np.flatnonzero(np.diff(np.r_[0, flags, 0]))
    return list(zip(edges[::2], edges[1::2] - 1, strict=True))


def rms_length(vectors: np.ndarray) -> float:
    """Return the root mean square of the rows' lengths."""
    return float(np.sqrt(np.mean(np.sum(np.square(vectors), axis=1))))


def baseline_forces(log: Any, urdf: Any, tip_frame: str, fit_until: float) -> np.ndarray:
    """Return the textbook observer's force on the tip, for a log that starts with free motion."""
    robot = Robot(Urdf(urdf), tip_frame=tip_frame)
    joints = JointLog(log.time, log.position, log.velocity, log.effort)
    return tip_forces(robot, log.position, external_torques(robot, joints, fit_until))


def onsets(flags: np.ndarray) -> np.ndarray:
    """Return the indices at which a flag goes up."""
    return np.flatnonzero(np.diff(flags.astype(int), prepend=0) > 0)
