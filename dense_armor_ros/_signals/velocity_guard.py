"""Keep a wrong velocity from the learner."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals.velocity_check import VelocityCheck

VELOCITY_CHECK = "velocity"
_VOUCHED = 50  # windows of agreement between two verdicts: 4 s of motion
_FARTHEST = 1e6  # rad or m; beyond that, a position is no number to compute with


class Learner(Protocol):
    """What takes the verdicts; see `history.py`."""

    def mark(self, check: str) -> None:
        """Note the present models."""

    def vouch(self, check: str) -> None:
        """Take those that were noted to be sound."""


class VelocityGuard:
    """Passes the reported velocity on until it fails its check.

    Attributes:
        has_failed: Whether a joint has just done so. The learner must then go back.
    """

    def __init__(self, robot: Robot, learner: Learner) -> None:
        """Take the learner's present models to be sound."""
        self.check = VelocityCheck(robot)
        self.has_failed = False
        self._learner = learner
        learner.mark(VELOCITY_CHECK)
        learner.vouch(VELOCITY_CHECK)
        self._due = _VOUCHED
        self._measured = self._derived = False
        self._position = self._direction = np.zeros(robot.size)

    def usable(self, time: float, position: Vector, velocity: Vector | None) -> Vector | None:
        """Return the velocity, fixed where it has failed, or None if the learner is to derive it.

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
                self._give_verdict(check.verdicts > verdicts)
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

    def _give_verdict(self, failed: bool) -> None:
        """After a test: say that it has failed, or now and then vouch for the models."""
        check = self.check
        if failed:
            self.has_failed = True
            self._derived = check.failures.max() > 1
        elif check.agreed >= self._due:
            self._due += _VOUCHED
            self._learner.vouch(VELOCITY_CHECK)
            self._learner.mark(VELOCITY_CHECK)
