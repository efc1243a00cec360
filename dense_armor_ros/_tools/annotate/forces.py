"""Replay one episode with a model that stays as it is, as a node does with `learning: false`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._storage.datasets import Columns, Episode
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.annotate.arms import Arm
from dense_armor_ros.arm._internal import State

_AXES = [f"{part}_{axis}" for part in ("force", "torque") for axis in "xyz"]
_UNKNOWN = 1e3  # N and Nm: the standard deviation in a frame that has no usable effort


class LearnedArm(NamedTuple):
    """All that another process needs to replay an arm."""

    arm: Arm
    settings: Settings
    state: State

    @property
    def names(self) -> dict[str, list[str]]:
        """Those of its new columns, by key."""
        own = {"external_torque": self.arm.joints, "external_wrench": _AXES}
        own |= {"external_wrench_stddev": _AXES, "contact": ["contact"], "payload": ["payload"]}
        prefix = f"{self.arm.name}_" * bool(self.arm.name)
        return {
            key: [name if name.startswith(self.arm.name) else prefix + name for name in names]
            for key, names in own.items()
        }


class Forces(NamedTuple):
    """An episode's new columns for one arm, and in which frames it moves, and has an effort."""

    columns: Columns
    moving: Vector
    usable: Vector


def forces_of(arms: Sequence[LearnedArm], episode: Episode, smooth: bool) -> list[Forces]:
    """Return each arm's forces. With `smooth` they have no delay, and so are not causal."""
    return [_of_arm(arm, episode, smooth) for arm in arms]


def _of_arm(learned: LearnedArm, episode: Episode, smooth: bool) -> Forces:
    pipeline = Pipeline(learned.settings, learned.state.facts["urdf"], learned.state)
    pipeline.estimator.expect_no_change()  # what acts from the first frame on is a force
    widths = [len(names) for names in learned.names.values()]
    table = np.zeros((len(episode.time), sum(widths) + 2))
    *arrays, flags = np.hsplit(table, np.cumsum(widths))
    torque, wrench, stddev, contact, payload = arrays
    for frame, message in enumerate(learned.arm.messages(episode)):
        usable = pipeline.predict(message) is not None and pipeline.learn()
        estimator = pipeline.estimator
        torque[frame] = estimator.external_torque()
        wrench[frame], own_stddev = estimator.wrench()
        stddev[frame] = own_stddev if usable else _UNKNOWN
        contact[frame], payload[frame] = estimator.contact, estimator.payload.mass
        flags[frame] = estimator.latest.motion.moving, usable
    # The first frame has no acceleration yet; nor has the second, if the velocity is derived.
    first = min(1 + (episode.velocity is None), len(table) - 1)
    for array in (torque, wrench, stddev):
        array[:first] = array[first:][:1]
    if smooth and len(table) > 1:
        step = float(np.median(np.diff(episode.time)))
        for array in (torque, wrench):
            array[:] = _without_delay(array, step, pipeline.estimator.wrench_delay)
    return Forces(dict(zip(learned.names, arrays, strict=True)), *flags.T)


def _without_delay(values: Vector, step: float, delay: float) -> Vector:
    """Run the interval's mean and the wrench's low-pass once more, backward in time."""
    gain = step / (step + 0.5 * delay)
    stage = [1.0, gain - 1.0]
    backward = values[::-1] - values[-1]
    filtered = lfilter([0.5 * gain**2] * 2, np.convolve(stage, stage), backward, axis=0)
    return np.asarray(filtered[::-1] + values[-1])
