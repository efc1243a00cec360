"""Smooth the residual for the test for contact, and take off what stiction holds. Compiled.

The torque that a standing joint holds is a low-pass of the residual, kept within its friction. A
servo lets it drift slowly, as far as the widest friction that the joint may have.
"""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.friction import SHARP_SPEED, Stiction
from dense_armor_ros._signals.motion import SETTLING_TIME, Motion

_AT_REST = 0.003  # s of low-pass on the residual
_IN_MOTION = 0.012  # s; longer, since a moving arm's residual has brief peaks
_STEADY_TIME = 0.5  # s over which a joint's direction is averaged
_SERVO_DRIFT_TIME = 2.0  # s that a servo takes at the least to drift through the widest stiction
_FOLLOW_FREE = 0.2  # s: the time constant with which the held torque follows
_FOLLOW_TOUCHED = 4.0  # s, the same during a contact, which must not fade while it lasts


class Smoother:
    """Changes its arrays in place.

    Attributes:
        smoothed, held: The residual behind two low-passes; the part of it that stiction holds.
        direction: Each joint's mean direction of late, from -1 to 1.
    """

    def __init__(self, joints: int) -> None:
        """Start from zeros."""
        self.smoothed = self._smoothed = np.zeros(joints)
        self.held = self._held = np.zeros(joints)
        self.direction = self._direction = np.zeros(joints)
        self._once, self._last_mean = np.zeros((2, joints))

    def brought_forward(self, mean: Vector, latest: Vector, shares: Vector) -> Vector:
        """Return an interval's mean residual, moved by those shares towards the `latest` sample's.

        The mean shows a force half an interval late. The sample shows it at once, but rests on a
        guess at the acceleration. What lies beyond the trend of the means is that guess's error.
        """
        result = residual = np.empty(len(mean))
        for j in range(len(mean)):
            trend = 2.0 * mean[j] - self._last_mean[j]
            within = min(max(latest[j], min(trend, mean[j], 0.0)), max(trend, mean[j], 0.0))
            residual[j] = mean[j] + shares[j] * (within - mean[j])
            self._last_mean[j] = mean[j]
        return result

    def add(self, residual: Vector, motion: Motion, step: float, wrench_delay: float) -> None:
        """Take an interval. Where the wrench needs a long low-pass, so does this."""
        in_motion = max(_IN_MOTION, 0.5 * wrench_delay)
        in_motion = max(in_motion - 0.5 * step, _AT_REST)  # an interval's mean lags too
        delay = _AT_REST + motion.activity * (in_motion - _AT_REST)
        gain = step / (step + 0.5 * delay)
        for j in range(len(residual)):
            self._once[j] += gain * (residual[j] - self._once[j])
            self._smoothed[j] += gain * (self._once[j] - self._smoothed[j])
            direction = math.tanh(motion.typed_velocity[j] / SHARP_SPEED)
            self._direction[j] += min(step / _STEADY_TIME, 1.0) * (direction - self._direction[j])

    def less_stiction(
        self, stiction: Stiction, activity: float, step: float, touched: bool
    ) -> Vector:
        """Update `held`, and return `smoothed` less that, wherever this makes it smaller."""
        fade = math.pow(1.0 - activity, step / SETTLING_TIME)
        keep = math.exp(-step / (_FOLLOW_TOUCHED if touched else _FOLLOW_FREE))
        growth = 0.0 if touched else step / _SERVO_DRIFT_TIME
        limit = stiction.limit
        widest = stiction.widest
        result = rest = np.empty(len(limit))
        for j in range(len(limit)):
            own = self._smoothed[j]
            before = self._held[j]
            most = max(limit[j], abs(before), min(abs(before) + growth * widest[j], widest[j]))
            self._held[j] = fade * min(max(own + keep * (before - own), -most), most)
            rest[j] = own - self._held[j] if abs(own - self._held[j]) < abs(own) else own
        return result
