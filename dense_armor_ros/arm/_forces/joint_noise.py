"""The variance of each joint's residual, beside that of the parameters. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.friction import BREAKAWAY_SPEED, SHARP_SPEED, slowness
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros.arm._model.equation import Equation
from dense_armor_ros.arm._model.model import CORRELATION_TIME, Model
from dense_armor_ros.arm._model.noise import DETECTION, DRIVE_TERMS, FLOOR, JERK
from dense_armor_ros.arm._model.noise_terms import squared_terms

_TURNING_SHARE = 0.5  # of a slow joint's residual, as far as that is within its friction
_GAIN_ERROR = 0.02  # of a residual: sensors' gains and gears' efficiencies are known no better
_STICTION_ERROR = 0.15  # of the friction, as a standard deviation: how well its limits are known


def _terms(sample: Prediction, speed_limit: Vector) -> Vector:
    squared_terms(sample, speed_limit)
    return sample.typed_noise_terms


def _sooner(motion: Motion) -> float:
    """Return a factor on the variance from the acceleration's error, for an arm that starts.

    It accelerates before it is fast, so that error sets in with the square root of the activity.
    """
    return 1.0 / math.sqrt(motion.activity) if motion.activity else 1.0


def variance_of_start(model: Model, sample: Prediction) -> Vector:
    """Return what the test for contact allows for the jerk of slow joints, if the arm speeds up.

    An elastic gear's motor starts before its link does. A collision slows the arm, and gets none.
    """
    motion = sample.motion
    jerk = squared_terms(sample, model.noise.speed)[JERK] * model.noise.least[DETECTION, JERK]
    power = motion.velocity.dot(sample.inertia).dot(motion.accelerations[0])
    return (power > 0.0) * _sooner(motion) * slowness(motion.velocity) * jerk


class ContactNoise:
    """What a sample is allowed in the test for contact: the learned noise, and stiction's error.

    Attributes:
        smoothness: The share of each joint's latest variance that is not from the acceleration.
    """

    def __init__(self, model: Model) -> None:
        """Keep what all samples share while the model stays the same."""
        self.model = model
        self._speed = model.noise.speed
        # At first the noise at rest is known from few samples, ν. Student's t allows for that with
        # about 1 + 2 / ν times the variance.
        weights = model.noise.weights[DETECTION].copy()
        samples = model.noise.evidence[DETECTION].max(axis=0) / CORRELATION_TIME
        weights[FLOOR] *= 1.0 + 2.0 / samples
        self._weights = weights
        self._expected = model.stiction.expected
        self.smoothness = self._smoothness = np.ones(len(model.noise.speed))

    def of(self, sample: Prediction, common: float) -> Vector:
        """Return each joint's variance, with one that is common to all."""
        motion = sample.motion
        terms = _terms(sample, self._speed)
        sooner = _sooner(motion)
        result = variance = np.empty(terms.shape[1])
        result[:] = sample.doubt
        for j in range(terms.shape[1]):
            sticking = SHARP_SPEED / (SHARP_SPEED + abs(motion.typed_velocity[j]))
            variance[j] += common + (_STICTION_ERROR * self._expected[j] * sticking) ** 2
            for term in range(DRIVE_TERMS):
                variance[j] += terms[term, j] * self._weights[term, j]
            of_drives = variance[j]
            for term in range(DRIVE_TERMS, terms.shape[0]):
                variance[j] += sooner * terms[term, j] * self._weights[term, j]
            self._smoothness[j] = of_drives / variance[j]
        return result


class WrenchNoise:
    """The learned noise, an error of gain, and what friction may hold in a joint that is slow."""

    def __init__(self, model: Model, kind: int) -> None:
        """`kind` picks the set of the noise's weights."""
        self._speed = model.noise.speed
        self._weights = model.noise.weights[kind]
        self._expected = model.stiction.expected
        # Once a joint is known, its friction's error is in the covariance of the parameters.
        self._unlearned = (model.stiction.limit - model.stiction.expected) * ~model.known_joints
        self._holding = model.holding_friction

    def wrench(
        self, sample: Prediction, torque: Vector, mapping: Vector, slow_variance: Vector
    ) -> Vector:
        """Return two rows: `mapping @ torque`, and its stddev, with a further variance."""
        motion = sample.motion
        terms = _terms(sample, self._speed)
        doubt = variances = np.empty(len(torque))
        doubt[:] = sample.doubt
        result = rows = np.zeros((2, len(slow_variance)))
        for j in range(len(torque)):
            variance = variances[j] + (_GAIN_ERROR * torque[j]) ** 2
            for term in range(terms.shape[0]):
                variance += terms[term, j] * self._weights[term, j]
            beyond_noise = max(abs(torque[j]) - 2.0 * math.sqrt(variance), 0.0)
            variance += self._of_friction(j, motion, beyond_noise)
            for axis in range(len(slow_variance)):
                rows[0, axis] += mapping[axis, j] * torque[j]
                rows[1, axis] += mapping[axis, j] ** 2 * variance
        for axis in range(len(slow_variance)):
            rows[1, axis] = math.sqrt(rows[1, axis] + slow_variance[axis])
        return result

    def most_stddevs(self, equation: Equation, residual: Vector) -> float:
        """Return a bound on how many stddevs any entry of that residual's wrench is from zero."""
        sample = equation.sample
        gain = equation.gain
        terms = _terms(sample, self._speed)
        squares = 0.0
        for j in range(len(residual)):
            torque = residual[j] / gain[j]
            variance = (_GAIN_ERROR * torque) ** 2 + self._of_friction(j, sample.motion, 0.0)
            for term in range(terms.shape[0]):
                variance += terms[term, j] * self._weights[term, j]
            squares += torque**2 / variance
        return math.sqrt(squares)

    def _of_friction(self, j: int, motion: Motion, beyond_noise: float) -> float:
        """Return the variance of what friction holds.

        A joint that stands may hold any torque within its friction, whichever way it last moved. In
        one that creeps, friction may be setting in, or may not have been learned yet.
        """
        velocity = motion.typed_velocity[j]
        held = self._holding[j] / (1.0 + (velocity / BREAKAWAY_SPEED) ** 2)
        turning = _TURNING_SHARE * min(beyond_noise, self._expected[j])
        # The wrench was zeroed under unknown friction too, so a turned gear shows it twice.
        turned = motion.typed_hysteresis[0, j]
        unlearned = self._unlearned[j] ** 2 * (1.0 + 3.0 * turned**2)
        creeping = 1.0 / (1.0 + (velocity / SHARP_SPEED) ** 2)
        return held**2 + (turning**2 + unlearned) * creeping**2
