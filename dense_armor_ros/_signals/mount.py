"""Remember whether the arm's base has moved, and else how it stands.

An IMU is noisy and a little tilted, so it is the base's mean acceleration over a moment that is
compared, and it is compared with its own mean so far.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._robot.model import Robot, checked_gravity
from dense_armor_ros.errors import SettingError

_MOVES = 0.5  # m/s² or rad/s² from which a base has moved, which is also a tilt of 3 degrees
_MOMENT = 0.3  # s
_FIRST_MEAN = 2.0  # s for which the base is watched before anything is compared with that


class Mount:
    """Takes the base's motion once a block.

    Attributes:
        has_moved: Whether the base has accelerated, or has changed its tilt.
        gravity: In the root's axes, if the base stands tilted; else None.
    """

    def __init__(self, robot: Robot) -> None:
        """Start with a base that stands as the settings say."""
        self._robot = robot
        self.has_moved = False
        self.gravity: Vector | None = None
        self._first = self._recent = robot.fixed_base.acceleration
        self._seconds = 0.0

    def add(self, motions: Iterable[BaseMotion | None], seconds: float) -> None:
        """Take the motions of some samples, and the time that they stand for."""
        known = [each.acceleration for each in motions if each and each.known]
        if self.has_moved or not known:
            return
        now = np.mean(known, axis=0)
        self._seconds += seconds
        self._recent = self._recent + seconds / min(self._seconds, _MOMENT) * (now - self._recent)
        if self._seconds < _FIRST_MEAN:
            self._first = self._first + seconds / self._seconds * (now - self._first)
            tilted = math.dist(self._first[:3], self._robot.fixed_base.acceleration[:3]) > _MOVES
            self.gravity = -self._first[:3] if tilted else None
        else:
            self.has_moved = math.dist(self._recent, self._first) > _MOVES

    def gravity_for_plans(self, given: Iterable[float] | None, option: str) -> Vector | None:
        """Return a user's gravity or the measured one in the root's axes; None for the robot's."""
        if given is not None:
            return self._robot.gravity_from_mount(checked_gravity(given))
        if self.has_moved:
            raise SettingError(
                "this model was learned on a base that moves or tilts, and these torques are for "
                f"one that stands still: give {option}, in m/s² in the axes of the link that the "
                "arm stands on, such as 0,0,-9.81"
            )
        return self.gravity
