"""Hold each sample's velocity against the travel of the position, which is the surer signal."""

from __future__ import annotations

import math

import numpy as np

from dense_armor_ros._blas import dot
from dense_armor_ros._robot.model import Vector

# No true velocity changes in one step by more than the sum of these two.
_GLITCH_JUMP = 0.1  # of the speed limit
_GLITCH_ACCELERATION = 5.0  # speed limits a second

_LEAD = 4.0  # times the position's slope that the velocity can be, just as a move starts
_CREEP_SPEED = 0.02  # rad/s or m/s: a touch bends a standing joint no faster than this
_CREEP_MEMORY = 0.3  # s for which a speed is remembered, so that a reversal is no standstill


def without_glitch(
    velocity: Vector, before: Vector, travel: Vector, step: float, top_speed: float
) -> Vector:
    """Keep the velocity from `before` on joints where the new one fits neither that nor travel."""
    change, most = velocity - before, top_speed * (_GLITCH_JUMP + _GLITCH_ACCELERATION * step)
    if dot(change, change) < most * most:
        return velocity
    return np.where(np.minimum(abs(change), abs(velocity - travel / step)) > most, before, velocity)


class StandstillGate:
    """Gives a joint whose position stands still no acceleration, however noisy its velocity.

    A joint's confirmed speed is the lesser of its velocity and of its position's slope, or zero if
    their signs differ (the minmod limiter). The gate is (recent confirmed speed / creep speed)².
    """

    def __init__(self, velocity: Vector) -> None:
        """Start from a velocity that is taken to be true."""
        self._recent: list[float] = abs(velocity).tolist()

    def apply(
        self, velocity: Vector, accelerations: Vector, slopes: Vector, step: float
    ) -> tuple[Vector, Vector]:
        """Return the velocity, and a copy of the accelerations, as far as the joints move."""
        keep, confirmed, recent = math.exp(-step / _CREEP_MEMORY), [], []
        for own, slope, speed in zip(velocity.tolist(), slopes.tolist(), self._recent):
            lead, speed = _LEAD * slope, keep * speed
            minmod = 0.0 if own * lead <= 0.0 else own if own * own < lead * lead else lead
            confirmed.append(minmod)
            recent.append(speed if -speed < minmod < speed else abs(minmod))
        self._recent = recent
        if min(recent) >= _CREEP_SPEED:
            return velocity, accelerations.copy()
        gate = np.array([(s / _CREEP_SPEED) ** 2 if s < _CREEP_SPEED else 1.0 for s in recent])
        least = np.array(confirmed)
        return least + gate * (velocity - least), accelerations * gate
