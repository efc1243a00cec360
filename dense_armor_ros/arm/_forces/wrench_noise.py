"""The variance that each joint's residual brings into the wrench. This module is compiled.

It is the learned noise, an error of gain, and what friction may hold in a joint that stands or
creeps.
"""

import math

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise_terms import squared_terms
from dense_armor_ros.arm._signals.friction import BREAKAWAY_SPEED, SHARP_SPEED
from dense_armor_ros.arm._signals.motion import Motion, Prediction

_TURNING_SHARE = 0.5  # of a slow joint's residual, as far as that is within its friction
_GAIN_ERROR = 0.02  # of a residual: sensors' gains and gears' efficiencies are known no better


class WrenchNoise:
    """Has what all samples share while the model stays the same."""

    def __init__(self, model: Model, kind: int) -> None:
        """`kind` picks the set of the noise's weights."""
        self._speed = model.noise.speed
        self._weights = model.noise.weights[kind]
        self._expected = model.stiction.expected
        self._limit = model.stiction.limit
        self._holding = model.holding_friction

    def of(self, sample: Prediction, residual: Vector) -> Vector:
        """Return each joint's variance."""
        motion = sample.motion
        terms = squared_terms(motion, sample.inertia, self._speed)
        result = variance = np.empty(len(residual))
        result[:] = sample.doubt
        for j in range(len(residual)):
            for term in range(terms.shape[0]):
                variance[j] += terms[term, j] * self._weights[term, j]
            variance[j] += (_GAIN_ERROR * residual[j]) ** 2
            beyond_noise = max(abs(residual[j]) - 2.0 * math.sqrt(variance[j]), 0.0)
            variance[j] += self._of_friction(j, motion, beyond_noise)
        return result

    def _of_friction(self, j: int, motion: Motion, beyond_noise: float) -> float:
        """Return the variance of what friction holds.

        A joint that stands may hold any torque within its friction, whichever way it last moved. In
        one that creeps, friction may be setting in, or may not have been learned yet.
        """
        velocity = motion.typed_velocity[j]
        held = self._holding[j] / (1.0 + (velocity / BREAKAWAY_SPEED) ** 2)
        turning = _TURNING_SHARE * min(beyond_noise, self._expected[j])
        # The wrench was zeroed under unknown friction too, which counts once the gear has turned.
        turned = motion.typed_hysteresis[0, j]
        unlearned = (self._limit[j] - self._expected[j]) ** 2 * (1.0 + 2.0 * turned**2)
        creeping = 1.0 / (1.0 + (velocity / SHARP_SPEED) ** 2)
        return held**2 + (turning**2 + unlearned) * creeping**2
