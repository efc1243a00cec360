"""The loops of `noise.py`: its terms for one sample, and one step of their weights. Compiled."""

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.filters import FILTERS
from dense_armor_ros._signals.friction import SHARP_SPEED
from dense_armor_ros._signals.motion import Prediction

_FLOOR, _MOVING, _STICTION, _SPEED, _INERTIA, _JERK, _SNAP = range(7)  # as in `noise.TERMS`
_SLOW, _FAST, _UNFILTERED = map(list(FILTERS).index, ("100 ms", "12 ms", "unfiltered"))


def squared_terms(sample: Prediction, speed_limit: Vector) -> Vector:
    """Return g², by term and joint. The sample keeps them, since several parts need them."""
    if sample.noise_terms is not None:
        return sample.noise_terms
    limit = speed_limit
    motion = sample.motion
    inertia = sample.typed_inertia
    velocity = motion.typed_velocity
    accelerations = motion.typed_accelerations
    activity = motion.activity
    joints = len(velocity)
    result = terms = np.empty((_SNAP + 1, joints))
    for j in range(joints):
        inertial = jerk = snap = 0.0
        for k in range(joints):
            inertial += inertia[k, j] * accelerations[0, k]
            jerk += inertia[k, j] * accelerations[_SLOW, k]
            snap += inertia[k, j] * (accelerations[_FAST, k] - accelerations[_UNFILTERED, k])
        sticking = SHARP_SPEED / (SHARP_SPEED + abs(velocity[j]))  # as `friction.sticking`
        terms[_FLOOR, j] = 1.0
        terms[_MOVING, j] = activity
        terms[_STICTION, j] = activity * sticking**2
        terms[_SPEED, j] = (velocity[j] / limit[j]) ** 2
        terms[_INERTIA, j] = activity * inertial**2
        terms[_JERK, j] = activity * jerk**2
        terms[_SNAP, j] = activity * snap**2
    sample.noise_terms, sample.typed_noise_terms = result, terms
    return result


def exposure_and_surprise(
    weights: Vector,
    terms: Vector,
    seconds: Vector,
    residuals: Vector,
    uncertainty: Vector,
    largest_ratio: float,
) -> Vector:
    """Return two sums over the ticks of a block, each by term and joint.

    A term's exposure is the tick's length, times the term's share of the variance. The second sum
    weights that by the squared residual over the variance, up to `largest_ratio`.
    """
    count = weights.shape[0]
    joints = weights.shape[1]
    result = sums = np.zeros((2, count, joints))
    for tick in range(len(seconds)):
        for j in range(joints):
            variance = uncertainty[j]
            for term in range(count):
                variance += weights[term, j] * terms[tick, term, j]
            ratio = min(residuals[tick, j] ** 2 / variance, largest_ratio)
            for term in range(count):
                exposure = seconds[tick] * weights[term, j] * terms[tick, term, j] / variance
                sums[0, term, j] += exposure
                sums[1, term, j] += exposure * ratio
    return result
