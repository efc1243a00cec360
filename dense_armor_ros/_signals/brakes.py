"""Tell an arm that its brakes hold, with the drives off, from one that leans on something."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals.motion import Prediction

_LITTLE_EFFORT = 0.15  # of the torque that holds the arm: with less, something else must hold it
_HOLDING = 0.03  # of an effort limit: the least holding torque by which that can be told
_HYSTERESIS = 2.0  # factor by which the present explanation is preferred to the other


def drives_are_off(robot: Robot, sample: Prediction, effort: Vector, touched: bool) -> bool:
    """Tell whether a standing arm's effort is nearer to zero than to what a force would leave.

    A press that bears the arm's weight takes most of the effort away too. But it leaves each joint
    the torque that the force on the tip does not balance.
    """
    if sample.motion.activity == 1.0:
        return False
    size = dot(effort, effort)
    torque = sample.torque
    if size >= _LITTLE_EFFORT**2 * dot(torque, torque):
        return False
    if abs(torque / robot.effort_limit).max() <= _HOLDING:
        return False
    per_newton = robot.tip_jacobian(sample.motion.position)[:3].T
    left = (
        effort - torque - per_newton @ np.linalg.lstsq(per_newton, effort - torque, rcond=None)[0]
    )
    if robot.size <= len(per_newton.T):  # a force can give so few joints any torque
        return not touched
    return size * _HYSTERESIS ** (2 if touched else -2) < dot(left, left)
