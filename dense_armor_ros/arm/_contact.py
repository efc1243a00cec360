"""Flag a contact when the residual leaves its learned spread."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import ddot

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._blend import blend
from dense_armor_ros.arm._spread import Spread

_FLOOR = 0.21  # of the strongest joint's nominal error: no spread counts as less
_MARGIN = 4.5  # spreads beyond what noise alone gives
_SUSPICION, _RELEASE, _ONSET_STILL = 0.8, 0.6, 0.2  # of the threshold
_RELEASE_OF_PEAK = 0.27
_RINGING = 1.3  # of the threshold, added to it when the arm is let go

# Seconds. A moving arm's residual has brief peaks, which a standing arm's has not.
_SMOOTHING_MOVING, _SMOOTHING_STILL = 0.012, 0.002
_PERSISTENCE = 0.012  # above the threshold, or its onset if standing; at least two samples
_HOLD = 0.17  # below the release level, which bridges the rebound
_PEAK_MEMORY = 1.0
_RING_DOWN = 0.27
_DRIFT, _RESETTLING = 2.0, 0.3  # over which a standing arm's zero moves; the same after a touch


class Contact:
    """A threshold with hysteresis on the smoothed residual, in units of its spread.

    An arm that is let go rings, and its joints stick at a new torque. So for a moment after a
    contact the threshold is raised, and a standing arm's zero follows the residual.

    Attributes:
        active: Whether the arm is being touched.
        suspected: Whether the latest sample may hold a contact, and so must not be learned.
        squares: The squared residual and the squared smoothed residual, end to end.
        level: The size of the smoothed residual, where 1 is the threshold.
    """

    def __init__(self, unit: Vector, allowance: Callable[[Vector], Vector]) -> None:
        """Start with no contact. `allowance` gives the variance special to the latest sample."""
        self._floor = (_FLOOR * unit.max() / unit) ** 2
        self._threshold = math.sqrt(len(unit)) + _MARGIN
        self._allowance = allowance
        self._residuals, self.squares = np.zeros((2, 2 * len(unit)))
        self._raw, self._smoothed = np.split(self._residuals, 2)
        self._zero = np.zeros(len(unit))
        self._extra = np.zeros(len(unit))
        self.sensitivity = 1.0
        self.release()

    def release(self) -> None:
        """End the contact, because what caused it is now part of the model."""
        self._smoothed[:] = self._zero[:] = 0.0
        self.active = self.suspected = self._still = False
        self.level = self._peak = 0.0
        self._free = math.inf  # seconds since the arm was let go
        self._above: float | None = None

    def update(self, residual: Vector, step: float, spread: Spread) -> None:
        """Take a residual, `step` seconds after the one before."""
        if self._still and not spread.still:
            self._set_off()
        self._still = spread.still
        self._raw[:] = residual
        signal = self._smoothed
        smoothing = _SMOOTHING_STILL if spread.still else _SMOOTHING_MOVING
        blend(signal, residual, -math.expm1(-step / smoothing))
        np.multiply(self._residuals, self._residuals, self.squares)
        if not spread.settled:
            self.active = self.suspected = False
            return
        if spread.still:
            signal = self._less_zero(step)

        variance = spread.smoothed + self._floor
        self.level = level = self._level(signal, variance)
        if level < _RELEASE and not (self.suspected or spread.still):  # the usual case
            self._free, self._above = math.inf, None
            return
        if level > _RELEASE:  # rare, so the allowance costs next to nothing
            if not self.active:
                self._extra = self._allowance(signal)
            level = self._level(signal, variance + self._extra)
        self._decide(level, step, _ONSET_STILL if spread.still else 1.0)

    def _set_off(self) -> None:
        """Drop what was gathered at rest, where the acceleration lags at a start."""
        self._zero[:] = 0.0
        if not self.active:
            self._smoothed[:], self._above = 0.0, None

    def _less_zero(self, step: float) -> Vector:
        signal = self._smoothed - self._zero
        if self._free:
            memory = _RESETTLING if self._free < _RING_DOWN else _DRIFT
            blend(self._zero, self._smoothed, -math.expm1(-step / memory))
        return signal

    def _level(self, signal: Vector, variance: Vector) -> float:
        return math.sqrt(ddot(signal, signal / variance)) * self.sensitivity / self._threshold

    def _decide(self, level: float, step: float, onset: float) -> None:
        self.level = level
        letting_go, self._free = self._free > 0.0, self._free + step
        if self.active:
            self._peak = max(level, self._peak * math.exp(-step / _PEAK_MEMORY))
            held = max(_RELEASE, _RELEASE_OF_PEAK * self._peak)
            if level > (2.0 * held if letting_go else held):
                self._free = 0.0
            elif self._free > _HOLD:
                self.active, self._above = False, None
        elif level > onset:
            self._above = 0.0 if self._above is None else self._above + step
            threshold = 1.0 + _RINGING * math.exp(-self._free / _RING_DOWN)
            if level > threshold and self._above >= _PERSISTENCE:
                self.active, self._peak, self._free = True, level, 0.0
        else:
            self._above = None
        self.suspected = level > _SUSPICION or self._free < 3.0 * _RING_DOWN
