"""The variance that each joint's residual brings into the wrench. This module is compiled.

It is the learned noise, an error of gain, and what friction may hold in a joint that stands or
creeps.
"""

import math

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise import DETECTION, DRIVE_TERMS
from dense_armor_ros.arm._model.noise_terms import squared_terms
from dense_armor_ros.arm._signals.friction import BREAKAWAY_SPEED, SHARP_SPEED
from dense_armor_ros.arm._signals.motion import Prediction

_TURNING_SHARE = 0.5  # of a slow joint's residual, as far as that is within its friction
_NOISE_KNOWN_AFTER = 12.0  # s of motion, until which the wider first guesses of detection apply
_GAIN_ERROR = 0.02  # of a residual: sensors' gains and gears' efficiencies are known no better


def wrench_noise(model: Model, sample: Prediction, residual: Vector, purpose: int) -> Vector:
    """Return each joint's variance. `purpose` picks the set of the noise's weights."""
    variance = _learned_noise(model, sample, purpose)
    _add_gain_and_friction(variance, model, sample, residual)
    return variance


def _learned_noise(model: Model, sample: Prediction, purpose: int) -> Vector:
    """Weigh the noise's terms. Here the acceleration's error sets in with the speed itself."""
    terms = squared_terms(sample.motion, sample.inertia, model.noise.speed)
    weights = model.noise.weights
    activity = sample.motion.activity
    sooner = math.pow(activity, -0.75) - 1.0 if activity > 0.0 else 0.0
    is_young = model.seconds_moved < _NOISE_KNOWN_AFTER
    result = variance = np.empty(terms.shape[1])
    for j in range(terms.shape[1]):
        own = of_detection = of_acceleration = 0.0
        for term in range(terms.shape[0]):
            own += terms[term, j] * weights[purpose, term, j]
            of_detection += terms[term, j] * weights[DETECTION, term, j]
            if term >= DRIVE_TERMS:
                of_acceleration += terms[term, j] * weights[DETECTION, term, j]
        variance[j] = (max(own, of_detection) if is_young else own) + sooner * of_acceleration
    return result + sample.doubt


def _add_gain_and_friction(
    variance: Vector, model: Model, sample: Prediction, residual: Vector
) -> None:
    """Add those two parts.

    A joint that stands may hold any torque within its friction, whichever way it last moved. In one
    that creeps, friction may be setting in, or may not have been learned yet.
    """
    expected = model.stiction.expected
    limit = model.stiction.limit
    holding = model.holding_friction
    velocity = sample.motion.velocity
    hysteresis = sample.motion.hysteresis
    for j in range(len(residual)):
        variance[j] += (_GAIN_ERROR * residual[j]) ** 2
        beyond_noise = max(abs(residual[j]) - 2.0 * math.sqrt(variance[j]), 0.0)
        held = holding[j] / (1.0 + (velocity[j] / BREAKAWAY_SPEED) ** 2)
        turning = _TURNING_SHARE * min(beyond_noise, expected[j])
        # The wrench was zeroed under unknown friction too, which counts once the gear has turned.
        unlearned = (limit[j] - expected[j]) ** 2 * (1.0 + hysteresis[0, j] ** 2)
        creeping = 1.0 / (1.0 + (velocity[j] / SHARP_SPEED) ** 2)
        variance[j] += held**2 + (turning**2 + unlearned) * creeping**2
