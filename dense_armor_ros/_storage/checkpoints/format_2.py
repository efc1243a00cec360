"""Migrate a checkpoint of format 2. Its constants are those of format 3, and must stay so.

It did not record how each joint had moved, and took every baseline for wear at one fixed speed, as
soon as the joint was known.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros.arm._internal import State

_BASELINE_SPEED = 0.15  # of the speed limit
_SETTLED_MOTION = 18.0  # s of motion before format 3 takes a baseline


def migrate(old: State) -> State:
    """Return the same model in the arrays of format 3."""
    robot = old.robot()
    moved = float(old.facts["seconds_moved"])
    speed = _BASELINE_SPEED * robot.speed_limit
    arrays = old.arrays | {
        "usual_speed": speed,
        "baseline_speed": speed,
        "baseline_torque": old.array("usual_torque", (robot.size,)),
        "seconds_slid": np.full(
            robot.size, min(moved, 1.0)
        ),  # so that new data soon sets the speed
        "wear_seconds": np.zeros((2, robot.size)),
    }
    if moved < _SETTLED_MOTION:  # its baseline, the last block, was too early to compare with
        covariance = arrays["covariance"] = np.array(arrays["covariance"], float)
        covariance[-2 * robot.size :] = covariance[:, -2 * robot.size :] = 0.0
        arrays["baseline"] = np.zeros((2, robot.size))
    return old._replace(arrays=arrays)
