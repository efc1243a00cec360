"""Set the learner's external torques beside those of the textbook observer, on one recording.

Both learn from the first part, and then stay as they are. Their low-passes have the same delay. In
free motion the true external torque is zero, so all that they show is error.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.observer import BANDWIDTH, JointLog, external_torques
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm._internal import DELAY_TIMES_BANDWIDTH


class ExternalTorques(NamedTuple):
    """The root mean square for each joint and then for all, in Nm."""

    learner: list[float]
    observer: list[float]


def beside_observer(
    settings: Settings, messages: Sequence[Message], split: float
) -> ExternalTorques | None:
    """Score what follows the first `split` seconds. The observer knows only a base that stands."""
    bandwidth = DELAY_TIMES_BANDWIDTH * BANDWIDTH
    pipeline = Pipeline(settings.changed({"optimizer": "rls", "wrench_bandwidth": bandwidth}))
    rows: list[tuple[float, Vector, Vector, Vector, Vector]] = []
    for step in play(pipeline, messages, split, with_wrench=True):
        motion = pipeline.estimator.latest.motion
        if motion.base is not None:
            return None
        if rows and len(motion.position) != len(rows[-1][1]):  # the set of joints has changed
            rows.clear()
        if step.urdf is not None and (not rows or step.time > rows[-1][0]):
            rows.append((step.time, motion.position, motion.velocity, step.measured, step.external))
    time, position, velocity, effort, ours = map(np.array, zip(*rows, strict=True))
    if (time < split).sum() < 2 or time[-1] < split:
        return None
    log = JointLog(time, position, velocity, effort)
    theirs = external_torques(pipeline.estimator.robot, log, split - time[0])
    squares = (np.mean(each[time >= split] ** 2, axis=0) for each in (ours, theirs))
    return ExternalTorques(*(np.sqrt([*each, each.mean()]).tolist() for each in squares))
