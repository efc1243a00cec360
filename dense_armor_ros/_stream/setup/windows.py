"""From a survey's moves to states, and to the rigid-body regressor under any gravity."""

from __future__ import annotations

import copy
import functools
from collections.abc import Sequence

import numpy as np

from dense_armor_ros._common.blas import Flags, Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros._signals.friction import SHARP_SPEED, sliding_signals

_MOST_ROWS = 2000  # windows times joints


class Windows:
    """Evenly spread windows of a survey. Each array has a row a window, and a column a joint.

    Attributes:
        time, base: Each window's own; the base's known motion, as in `survey.BASE_SIGNALS`.
        of_base: The URDF's torque from that motion.
        held_out: The windows that a fit must not use, so that it can be tested on them.
        sliding: Where a joint moves, so that stiction does not hide its torque.
        in_move: For each window, a flag for each move.
        seconds: Of motion, in all of the moves.
    """

    def __init__(self, robot: Robot, moves: Sequence[Vector]) -> None:
        """Differentiate the moves, and evaluate the regressor for each axis of gravity."""
        self.robot = robot
        self.seconds = sum(rows[-1, 0] - rows[0, 0] for rows in moves)
        table = np.concatenate([_states(rows, robot.size) for rows in moves])
        every = -(-len(table) * robot.size // _MOST_ROWS)
        *of_joints, rest = np.hsplit(table[::every], robot.size * np.arange(1, 5))
        self.position, self.velocity, self.acceleration, self.effort = of_joints
        self.time = rest[:, -1]
        self._take_base(rest[:, :-1])
        self.held_out = np.zeros(len(self.time), bool)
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

    def with_base(self, base: Vector) -> Windows:
        """Return these windows with another motion of the base."""
        other = copy.copy(self)
        other._take_base(base)
        return other

    def with_held_out(self, held_out: Flags) -> Windows:
        """Return these windows, of which a fit is to use only some."""
        other = copy.copy(self)
        other.held_out = held_out
        return other

    @functools.cached_property
    def per_newton(self) -> tuple[Vector, Vector]:
        """For each site along the arm and each window: the torque per force, and its place."""
        sites = Sites(self.robot)
        found = [(sites.jacobians(q)[..., :3], sites.places) for q in self.position]
        jacobians, places = (np.swapaxes(each, 0, 1) for each in zip(*found, strict=True))
        return jacobians, places

    def _take_base(self, base: Vector) -> None:
        self.base = base
        self.of_base = np.zeros(self.effort.shape)
        fixed = self.robot.fixed_base
        for index in np.flatnonzero(base.any(axis=1)):
            acceleration = fixed.acceleration + base[index, :6]
            motion = fixed._replace(velocity=base[index, 6:], acceleration=acceleration)
            state = self.position[index], self.velocity[index]
            self.of_base[index] = self.robot.torque_from(motion, *state)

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


def _states(move: Vector, joints: int) -> Vector:
    """Return the inner windows' motion, effort, base's motion and time, all smoothed alike."""
    time = move[:, :1]
    slope = np.diff(move[:, 1 : 1 + joints], axis=0) / np.diff(time, axis=0)
    acceleration = 2 * np.diff(slope, axis=0) / (time[2:] - time[:-2])
    position, rest = np.hsplit((move[:-2, 1:] + 10 * move[1:-1, 1:] + move[2:, 1:]) / 12, [joints])
    return np.hstack((position, (slope[1:] + slope[:-1]) / 2, acceleration, rest, time[1:-1]))
