"""Keep a wrong velocity from the learner."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros._setup.velocity import VelocityCheck
from dense_armor_ros.arm._blas import dot
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._state import State, state_of

_VOUCHED = 50  # windows of agreement between two snapshots: 4 s of motion
_FARTHEST = 1e6  # rad or m; beyond that, a position is no number to compute with


class VelocityGuard:
    """Passes the reported velocity on until it fails its check, and keeps a state to go back to.

    Attributes:
        unspoiled: When a joint has just failed, the learner's state from before the doubt began.
    """

    def __init__(self, estimator: Estimator) -> None:
        """Take the estimator as it is to be sound."""
        self.check = VelocityCheck(estimator.robot)
        self.unspoiled: State | None = None
        self._states, self._due = deque([state_of(estimator)], maxlen=2), _VOUCHED
        self._measured = self._derived = False
        self._position = self._direction = np.zeros(estimator.robot.size)

    def usable(
        self, time: float, position: Vector, velocity: Vector | None, estimator: Estimator
    ) -> Vector | None:
        """Return the velocity, mended where it has failed, or None if the learner is to derive it.

        Drivers that have none fill in NaN or zeros. One that has given any other value means its
        zeros.
        """
        if velocity is None or not (size := dot(velocity, velocity)) < math.inf:
            return None
        self._measured = self._measured or size > 0.0
        if not self._measured:
            return None
        check, before, self._position = self.check, self._position, position
        if position.tobytes() != before.tobytes() and dot(position, position) < _FARTHEST**2:
            self._judge(time, position, velocity, estimator)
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

    def _judge(self, time: float, position: Vector, velocity: Vector, estimator: Estimator) -> None:
        check, verdicts = self.check, self.check.verdicts
        check.add(time, position, velocity)
        if self._derived:
            return
        if check.verdicts > verdicts:
            self.unspoiled, self._derived = self._states[0], check.failures.max() > 1
            self._states.append(self.unspoiled)
        elif check.agreed >= self._due and not estimator.backlog.stages:
            self._due += _VOUCHED
            self._states.append(state_of(estimator))
