"""Keep an IMU's noise out of the base's acceleration, without delaying a real one.

This is a Wiener filter. The acceleration's departure d from its mean is kept with the share

    1 - noise / (recent power of d)

where the noise is learned from the second differences of the readings, which motion hardly changes.
"""

from __future__ import annotations

import math

import numpy as np

from dense_armor_ros._common.blas import Vector

_MEMORY = 200  # readings, of the noise
_FIRST = 10  # readings that are taken as they come
_SPIKE = 4.0  # times the noise, that a later one can count as
_POWER_TIME = 0.1  # s
_MARGIN = 2.5  # on the noise, since so short a power is itself noisy


class ImuNoise:
    """Has one figure for the three linear axes, and one for the three angular ones."""

    def __init__(self, smoothing: float) -> None:
        """Take the time constant of the low-pass that the acceleration has been through."""
        self._smoothing = smoothing
        self._readings: list[Vector] = []
        self._count = 0
        self._variance = np.zeros(2)
        self._power = np.zeros(2)

    def add(self, reading: Vector) -> None:
        """Take the linear acceleration and the angular velocity."""
        self._readings = [*self._readings[-2:], reading]
        if len(self._readings) == 3:
            first, second, third = self._readings
            squares = _by_half((first - 2.0 * second + third) ** 2) / 6.0
            self._count += 1
            if self._count > _FIRST:
                squares = np.minimum(squares, _SPIKE * self._variance + 1e-12)
            self._variance += (squares - self._variance) / min(self._count, _MEMORY)

    def kept(self, departure: Vector, step: float, period: float) -> Vector:
        """Return as much of a departure as is no noise. `period` is that of the readings."""
        span = period + 2.0 * self._smoothing
        noise = self._variance * [period / span, 2.0 / (span * (span - self._smoothing))]
        squares = _by_half(departure**2)
        self._power = squares + math.exp(-step / _POWER_TIME) * (self._power - squares)
        share = np.maximum(1.0 - _MARGIN * noise / (self._power + 1e-30), 0.0)
        return departure * share.repeat(3)


def _by_half(values: Vector) -> Vector:
    return values.reshape(2, 3).sum(axis=1) / 3.0
