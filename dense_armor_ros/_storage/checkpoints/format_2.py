"""Migrate a checkpoint of format 2.

It has today's parameters. It did not record how each joint had moved, and took every baseline for
wear at one fixed speed, as soon as the joint was known.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros.arm._internal import SETTLED_MOTION, WORKING_SPEED, Options, State


def migrate(old: State) -> State:
    """Return the same model in today's arrays."""
    robot, moved = old.robot(), float(old.facts["seconds_moved"])
    speed, torque = WORKING_SPEED * robot.speed_limit, old.array("usual_torque", (robot.size,))
    arrays = old.arrays | {"usual_speed": speed, "baseline_speed": speed, "baseline_torque": torque}
    arrays["seconds_slid"] = np.full(
        robot.size, min(moved, 1.0)
    )  # so that new data soon sets the speed
    arrays["wear_seconds"] = np.zeros((2, robot.size))
    if moved < SETTLED_MOTION:  # its baseline, the last block, was too early to compare with
        covariance = arrays["covariance"] = np.array(arrays["covariance"], float)
        covariance[-2 * robot.size :] = covariance[:, -2 * robot.size :] = 0.0
        arrays["baseline"] = np.zeros((2, robot.size))
    return old._replace(facts=Options()._asdict() | old.facts, arrays=arrays)
