"""From a survey's moves to states, and to the rigid-body regressor under any gravity."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._internal import SHARP_SPEED, sliding_signals

Flags = NDArray[np.bool_]

_MOST_ROWS = 2000  # windows times joints


class Windows:
    """Evenly spread windows of a survey. Each array has a row a window, and a column a joint.

    Attributes:
        of_base: The URDF's torque from a known motion of the base.
        sliding: Where a joint moves, so that stiction does not hide its torque.
        in_move: For each window, a flag for each move.
        seconds: Of motion, in all of the moves.
    """

    def __init__(self, robot: Robot, moves: Sequence[Vector]) -> None:
        """Differentiate the moves, and evaluate the regressor for each axis of gravity."""
        self.robot = robot
        self.seconds = sum(rows[-1, 0] - rows[0, 0] for rows in moves)
        table = np.concatenate([_states(rows) for rows in moves], axis=1)
        every = -(-table[0].size // _MOST_ROWS)
        self.position, self.velocity, self.acceleration, self.effort, self.of_base = table[
            :, ::every
        ]
        self.sliding = abs(self.velocity) > 2 * SHARP_SPEED
        move = np.repeat(np.arange(len(moves)), [len(rows) - 2 for rows in moves])[::every]
        self.in_move = move[:, None] == np.unique(move)

        states = list(zip(self.position, self.velocity, self.acceleration, strict=True))
        regressors = []
        for gravity in np.eye(4, 3, -1).tolist():
            under = Robot(robot.urdf, robot.names, gravity, robot.tip_frame)
            regressors.append(np.array([under.dynamics(*state)[0].copy() for state in states]))
        self.weightless = regressors[0]
        self.per_gravity = np.array(regressors[1:]) - regressors[0]

    def with_effort(self, effort: Vector) -> Windows:
        """Return these windows with another effort."""
        other = copy.copy(self)
        other.effort = effort
        return other

    def turned(self, joint: int, angle: float) -> Windows:
        """Return these windows with an angle added to a joint's position. Gravity is then fixed."""
        other = copy.copy(self)
        other.position = self.position + angle * np.eye(self.robot.size)[joint]
        states = zip(other.position, self.velocity, self.acceleration, strict=True)
        other.weightless = np.array([self.robot.dynamics(*state)[0].copy() for state in states])
        other.per_gravity = 0.0 * self.per_gravity
        return other

    def regressor(self, gravity: Vector) -> Vector:
        """Return the torque per unit of each link's parameters."""
        return self.weightless + np.tensordot(gravity, self.per_gravity, 1)

    def torque(self, gravity: Vector) -> Vector:
        """Return the URDF's torque."""
        return self.regressor(gravity) @ self.robot.inertial.ravel() + self.of_base

    def negative_friction(self) -> Flags:
        """Tell which efforts fall as their joints move forward, whatever gravity and scale are."""
        urdf = self.robot.inertial.ravel()
        found = []
        sign = sliding_signals(self.velocity)["direction"]
        terms = [
            sign,
            np.ones_like(sign),
            self.position,
            self.acceleration,
            self.torque(np.zeros(3)),
        ]
        columns = np.array([*terms, *(self.per_gravity @ urdf)])
        for rows, effort in zip(columns.T, self.effort.T, strict=True):
            inverse = np.linalg.pinv(rows, 1e-8)
            doubt = np.std(effort - rows @ (inverse @ effort)) * np.linalg.norm(inverse[0])
            found.append(inverse[0] @ effort < -5.0 * doubt)
        return np.array(found) & self.sliding.any(axis=0)


def rms(values: Vector) -> Vector:
    """Return each joint's root mean square."""
    return np.sqrt(np.mean(values**2, axis=0))


def _states(move: Vector) -> Vector:
    """Return the inner windows' motion, their effort and the base's share, all smoothed alike."""
    time = move[:, :1]
    position = np.hsplit(move[:, 1:], 3)[0]
    slope = np.diff(position, axis=0) / np.diff(time, axis=0)
    acceleration = 2 * np.diff(slope, axis=0) / (time[2:] - time[:-2])
    position, *torques = np.hsplit((move[:-2, 1:] + 10 * move[1:-1, 1:] + move[2:, 1:]) / 12, 3)
    return np.array([position, (slope[1:] + slope[:-1]) / 2, acceleration, *torques])
