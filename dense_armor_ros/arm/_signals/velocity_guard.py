"""Keep a wrong velocity from the learner."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._signals.velocity_check import VelocityCheck

_State = TypeVar("_State")
_VOUCHED = 50  # windows of agreement between two states to go back to: 4 s of motion
_FARTHEST = 1e6  # rad or m; beyond that, a position is no number to compute with


class VelocityGuard(Generic[_State]):
    """Passes the reported velocity on until it fails its check, and keeps a state to go back to.

    Attributes:
        rollback_state: When a joint has just failed, the learner's state from before the doubt.
    """

    def __init__(self, robot: Robot, present_state: Callable[[], _State]) -> None:
        """Take the learner's present state to be sound."""
        self.check = VelocityCheck(robot)
        self._present_state = present_state
        self.rollback_state: _State | None = None
        self._states = deque([present_state()], maxlen=2)
        self._due = _VOUCHED
        self._measured = self._derived = False
        self._position = self._direction = np.zeros(robot.size)

    def usable(self, time: float, position: Vector, velocity: Vector | None) -> Vector | None:
        """Return the velocity, mended where it has failed, or None if the learner is to derive it.

        Drivers that have none fill in NaN or zeros. One that has given any other value means its
        zeros.
        """
        if velocity is None or not (size := dot(velocity, velocity)) < math.inf:
            return None
        self._measured = self._measured or size > 0.0
        if not self._measured:
            return None
        check = self.check
        before = self._position
        self._position = position
        if position.tobytes() != before.tobytes() and dot(position, position) < _FARTHEST**2:
            verdicts = check.verdicts
            if check.add(time, position, velocity) and not self._derived:
                self._keep_state(check.verdicts > verdicts)
        if not check.verdicts:
            return velocity
        if self._derived:
            return None
        travel = position - before  # over half a turn, a continuous joint has wrapped around
        turned = (travel != 0.0) & (abs(travel) < np.pi)
        self._direction = np.where(turned, np.sign(travel), self._direction)
        return np.where(check.failures, check.factor * abs(velocity) * self._direction, velocity)

    def doubts(self) -> bool:
        """Tell whether a velocity that has yet to prove itself may be faking a contact."""
        return self.check.agreed < 2 * _VOUCHED and not self._derived and self.check.doubts()

    def _keep_state(self, failed: bool) -> None:
        """After a test: offer the old state if it failed, or keep a new one now and then."""
        check = self.check
        if failed:
            self.rollback_state = self._states[0]
            self._derived = check.failures.max() > 1
            self._states.append(self.rollback_state)
        elif check.agreed >= self._due:
            self._due += _VOUCHED
            self._states.append(self._present_state())
