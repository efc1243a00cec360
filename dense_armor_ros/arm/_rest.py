"""Tell an arm that stands from one that moves."""

from __future__ import annotations

import math

import numpy as np
from scipy.linalg.blas import ddot

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._blend import blend

_TRAVEL = 0.02  # rad or m; a firm push bends a stiff arm by less
_SPEED = 0.2  # rad/s or m/s
_STILL = 0.3  # s; a reversal is shorter
_POSE_KNOWN = 2.0  # s
_BIAS_MEMORY = 1.0  # s
_DEAD_ZONE = 0.1  # nominal errors


class Rest:
    """Whether the arm is `still`, and whether its pose has been learned.

    Hours in one pose would outweigh all the motion before them, and teach nothing but noise.
    """

    def __init__(self, size: int) -> None:
        """Start as if the arm had just moved."""
        self._pose, self._bias = np.zeros((2, size))
        self._duration, self.still = 0.0, False

    def update(self, position: Vector, velocity: Vector, step: float) -> None:
        """Take a sample."""
        if ddot(velocity, velocity) > _SPEED**2:
            self._duration = 0.0
        elif self._duration and math.dist(position, self._pose) < _TRAVEL:
            self._duration += step
        else:
            self._pose[:], self._duration = position, step
        self.still = self._duration > _STILL

    def teaches_nothing(self, error: Vector, step: float, variance: Vector) -> bool:
        """Tell whether the arm has stood for a while, with a mean error that is lost in noise."""
        blend(self._bias, error, step / _BIAS_MEMORY)
        if self._duration < _POSE_KNOWN:
            return False
        return ddot(self._bias, self._bias / (_DEAD_ZONE**2 + variance)) < 0.5
