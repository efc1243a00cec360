"""The variance of what the model cannot predict, as a learned function of the motion.

    variance = Σ weight_k g_k(velocity, acceleration)²

for each joint, with the terms g_k of `TERMS`. The weights follow the squared residuals by
expectation-maximization, in its multiplicative form, so they stay positive.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.noise_terms import exposure_and_surprise, squared_terms
from dense_armor_ros.arm._signals.motion import Prediction


class _Term(NamedTuple):
    """Standard deviations. Detection starts with wide ones, so that a first move is no contact."""

    for_learning: float
    for_detection: float
    least_for_detection: float = 0.0


_OF_DRIVE = {  # in nominal errors
    "floor": _Term(0.7, 0.7),  # `rls.noise` replaces these
    "moving": _Term(0.2, 4.0),
    "stiction": _Term(0.1, 2.0),
    "speed": _Term(0.2, 4.0),  # at the speed limit
}
_OF_ACCELERATION = {  # as shares of a torque
    "inertia": _Term(0.15, 0.15, 0.08),  # the inertial torque
    "jerk": _Term(0.4, 0.4, 0.21),  # its change in 0.1 s
    "snap": _Term(0.5, 0.5, 0.3),  # its change in 0.01 s
}
TERMS = _OF_DRIVE | _OF_ACCELERATION
_FLOOR, _MOVING, _SPEED = map(list(TERMS).index, ("floor", "moving", "speed"))
DRIVE_TERMS = len(_OF_DRIVE)

LEARNING, DETECTION = range(2)
"""The two sets of weights: for the plain residual, and for the one that is tested for contact."""

_FIRST_EVIDENCE = {LEARNING: 0.3, DETECTION: 0.05}  # s of data that the first guesses count for
_MOST_EVIDENCE = 5.0  # s: the weights' memory, counted while their term matters
_EVIDENCE_GROWTH = 0.3  # of each new second; under 1, since the model was worse before
_SPIKE_AT_REST = 3.0  # variances that one residual can count as: more would be a touch
_SPIKE_IN_MOTION = 12.0  # the same in motion, where the tails are heavier


class Noise(NamedTuple):
    """Variances in Nm², for `LEARNING` and for `DETECTION`.

    Attributes:
        weights, least: By set, term and joint; what they never fall below.
        evidence: The seconds of data that each weight rests on.
        speed: The joints' speed limits.
    """

    weights: Vector
    least: Vector
    evidence: Vector
    speed: Vector

    @classmethod
    def first_guess(cls, nominal_error: Vector, speed: Vector) -> Noise:
        """Return the noise before any data."""
        variances = np.array(list(TERMS.values())).T[..., None] ** 2 * np.ones(len(speed))
        variances[:, :DRIVE_TERMS] *= nominal_error**2
        weights = variances[:-1]
        least = variances[-1]
        evidence = np.multiply.outer(list(_FIRST_EVIDENCE.values()), np.ones(least.shape))
        least = np.maximum([0.0 * least, least], 1e-6 * weights)
        return cls(weights, least, evidence, speed)

    def with_floor(self, stddev: Vector) -> Noise:
        """Start the floor again from a guess, in Nm."""
        weights = self.weights.copy()
        evidence = self.evidence.copy()
        weights[:, _FLOOR] = stddev**2
        evidence[:, _FLOOR] = _FIRST_EVIDENCE[DETECTION]
        return self._replace(weights=weights, evidence=evidence)

    def at_least(self, stddev: Vector) -> Noise:
        """Raise the noise for learning in motion to at least this, in Nm."""
        weights = self.weights.copy()
        weights[LEARNING, _MOVING] = np.maximum(weights[LEARNING, _MOVING], stddev**2)
        return self._replace(weights=weights)

    def of(self, sample: Prediction, purpose: int) -> Vector:
        """Return the variance for one sample."""
        terms = squared_terms(sample.motion, sample.inertia, self.speed)
        return self.variance(terms, purpose) + sample.doubt

    def for_contact(self, sample: Prediction) -> Vector:
        """Return the variance that a sample is allowed in the test for contact.

        An arm that starts briskly accelerates before it is fast. So here the acceleration's error
        sets in sooner: with the square root of the activity, instead of with the activity.
        """
        terms = squared_terms(sample.motion, sample.inertia, self.speed)
        terms[DRIVE_TERMS:] /= sample.motion.activity**0.5 or 1.0
        return self.variance(terms, DETECTION) + sample.doubt

    def variance(self, terms: Vector, purpose: int) -> Vector:
        """Return each joint's variance, for one sample's terms or for several."""
        return np.add.reduce(terms * self.weights[purpose], -2)

    def lower_bound(self, activity: float, purpose: int = DETECTION) -> Vector:
        """Return the least variance, whatever the velocity and the acceleration."""
        return self.weights[purpose, _FLOOR] + activity * self.weights[purpose, _MOVING]

    def in_steady_motion(self, share_of_speed_limit: float) -> Vector:
        """Return the standard deviation of joints that slide at that speed."""
        own = self.weights[LEARNING]
        return np.sqrt(own[_FLOOR] + own[_MOVING] + share_of_speed_limit**2 * own[_SPEED])

    def of_drives(self, terms: Vector) -> Vector:
        """Return the variance for learning, without that of the acceleration's error.

        The samples in which that is large are the very ones from which the filters' mix is learned.
        """
        return np.add.reduce((terms * self.weights[LEARNING])[:, :DRIVE_TERMS], 1)

    def updated(self, block: Block, innovations: Vector, uncertainty: Vector) -> Noise:
        """Take in a block. `uncertainty` is the innovations' variance from the parameters.

        On a standing arm, what is smooth or large is a touch or stiction, and must not be allowed
        for as noise.
        """
        motion = block.motion
        tested = block.signals
        spike = _SPIKE_IN_MOTION
        if not motion.moving:
            tested = _detrending(len(tested)).dot(tested)
            spike = _SPIKE_AT_REST
        of_block = (block.noise_terms, block.seconds)
        weights = self.weights
        learning = exposure_and_surprise(
            weights[LEARNING], *of_block, innovations, uncertainty, _SPIKE_IN_MOTION
        )
        detection = exposure_and_surprise(
            weights[DETECTION], *of_block, tested, motion.activity * uncertainty, spike
        )
        exposure, surprise = np.array((learning, detection)).swapaxes(0, 1)
        factor = (self.evidence + surprise) / (self.evidence + exposure)
        evidence = np.minimum(self.evidence + _EVIDENCE_GROWTH * exposure, _MOST_EVIDENCE)
        return Noise(np.maximum(weights * factor, self.least), self.least, evidence, self.speed)


@functools.cache
def _detrending(count: int) -> Vector:
    """Return the matrix that takes a straight line off so many values, but not their noise."""
    line = np.vander(np.arange(count), 2 if count > 3 else int(count > 1))
    return (np.eye(count) - line @ np.linalg.pinv(line)) * (count / (count - line.shape[1])) ** 0.5
