"""Hold each sample's velocity against the travel of the position, which is the surer signal.

This module is compiled. Its methods change the arrays that they are given.
"""

import math

from dense_armor_ros._common.blas import Vector

# No true velocity changes in one step by more than the sum of these two.
_GLITCH_JUMP = 0.1  # of the speed limit
_GLITCH_ACCELERATION = 5.0  # speed limits a second

_DERIVED_LAG = 0.002  # s of low-pass on a derived velocity, which hides an encoder's steps at 1 kHz
_LEAD = 4.0  # times the position's slope that the velocity can be, just as a move starts
_CREEP_SPEED = 0.02  # rad/s or m/s: a touch bends a standing joint no faster than this
_CREEP_MEMORY = 0.3  # s for which a speed is remembered, so that a reversal is no standstill


class VelocityFilter:
    """Remembers how fast each joint has lately moved."""

    def __init__(self, velocity: Vector, top_speed: float) -> None:
        """Start from a velocity that is taken to be true."""
        self._recent_speed = abs(velocity)
        self._top_speed = top_speed

    def derive(
        self, velocity: Vector, before: Vector, travel: Vector, step: float, smooth: bool
    ) -> None:
        """Set a velocity that the driver does not report."""
        keep = math.exp(-step / _DERIVED_LAG) if smooth else 0.0
        for j in range(len(velocity)):
            velocity[j] = keep * before[j] + (1.0 - keep) * travel[j] / step

    def remove_glitches(
        self, velocity: Vector, before: Vector, travel: Vector, step: float
    ) -> None:
        """Go back to `before` on the joints whose velocity fits neither that nor the travel."""
        most = self._top_speed * (_GLITCH_JUMP + _GLITCH_ACCELERATION * step)
        for j in range(len(velocity)):
            if abs(velocity[j] - before[j]) > most and abs(velocity[j] - travel[j] / step) > most:
                velocity[j] = before[j]

    def gate_standstill(
        self, velocity: Vector, accelerations: Vector, slope: Vector, step: float
    ) -> None:
        """Give a joint whose position stands still no acceleration, however noisy its velocity.

        A joint's confirmed speed is the lesser of its velocity and of its position's slope, or zero
        if their signs differ (the minmod limiter). The gate is (recent such speed / creep speed)².
        """
        keep = math.exp(-step / _CREEP_MEMORY)
        for j in range(len(velocity)):
            own = velocity[j]
            lead = _LEAD * slope[j]
            confirmed = 0.0 if own * lead <= 0.0 else own if abs(own) < abs(lead) else lead
            self._recent_speed[j] = max(keep * self._recent_speed[j], abs(confirmed))
            if self._recent_speed[j] < _CREEP_SPEED:
                gate = (self._recent_speed[j] / _CREEP_SPEED) ** 2
                velocity[j] = confirmed + gate * (own - confirmed)
                for row in range(len(accelerations)):
                    accelerations[row, j] *= gate
