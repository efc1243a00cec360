"""The Panda's joint friction.

The law and its figures are from Gaz, Cognetti, Oliva, Robuffo Giordano and De Luca,
IEEE RA-L 2019, supplementary material, Table I.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot

_HEIGHT = np.array([0.54615, 0.87224, 0.64068, 1.2794, 0.83904, 0.30301, 0.56489])  # Nm
_STEEPNESS = np.array([5.1181, 9.0657, 10.136, 5.5903, 8.3469, 17.133, 10.336])  # s/rad
_SHIFT = np.array([0.039533, 0.025882, -0.04607, 0.036194, 0.026226, -0.021047, 0.0035526])  # rad/s


class Friction:
    """`a / (1 + exp(-b (qd + c))) - a / (1 + exp(-b c))` on each joint."""

    def __init__(self, robot: Robot, peak: float | None) -> None:
        """Repeat the Panda's seven laws along the arm, rescaled if a `peak` in Nm is given."""
        self._height, self._steepness, self._shift = (
            np.resize(figures, robot.size) for figures in (_HEIGHT, _STEEPNESS, _SHIFT)
        )
        if peak is not None:
            self._height = self._height * 2.0 * peak / self._height.max()
        self._at_rest = expit(self._steepness * self._shift)

    def torque(self, velocity: Vector) -> Vector:
        """Return the torque that overcomes friction."""
        return self._height * (expit(self._steepness * (velocity + self._shift)) - self._at_rest)
