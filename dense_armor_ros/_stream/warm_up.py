"""Run the sample path once before it counts, so that the first real sample is not a slow one."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings


def warm_up(settings: Settings, urdf: str) -> None:
    """Feed a throwaway pipeline steps from 0.2 to 100 ms, which also fills the filters' cache."""
    pipeline = Pipeline(settings, urdf)
    robot = pipeline.estimator.robot
    names = list(pipeline.input.layout.joints)
    stamps = np.cumsum(np.geomspace(2e-4, 0.1, 200)).tolist()
    for stamp, state in zip(stamps, robot.typical_states(len(stamps)), strict=True):
        position = robot.middle + 0.1 * stamp
        message = Message(stamp, stamp, names, position, state[1], robot.torque(*state))
        if pipeline.predict(message) is not None:
            pipeline.learn()
