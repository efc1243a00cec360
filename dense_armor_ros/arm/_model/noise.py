"""The variance of what the model leaves unexplained, as a learned function of the motion.

    variance = Σ weight_k g_k(velocity, acceleration)²

for each joint, with the terms g_k of `TERMS`. Each kind of residual has weights of its own. They
follow its squares by expectation-maximization, in the multiplicative form, so they stay positive.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.noise_terms import exposure_and_surprise, squared_terms

PREDICTION, DETECTION, WRENCH, BLOCK_MEAN = range(4)
"""The residuals: of a prediction; as tested for contact; behind the wrench; of a whole block."""


class _Term(NamedTuple):
    """Standard deviations for each residual: the first guess, and the least."""

    first: tuple[float, float, float, float]
    least: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)


# Those for forces start wide, so that a first move is no contact.
_OF_DRIVE = {  # in nominal errors
    "floor": _Term((0.7, 0.7, 0.7, 0.7)),  # `rls.noise` replaces these
    "moving": _Term((0.2, 4.0, 4.0, 0.2)),
    "stiction": _Term((0.1, 2.0, 2.0, 0.7)),
    "speed": _Term((0.2, 4.0, 4.0, 3.0)),  # at the speed limit
}
_OF_ACCELERATION = {  # as shares of a torque
    "inertia": _Term((0.15, 0.15, 0.15, 0.03), (0.0, 0.08, 0.0, 0.0)),  # the inertial torque
    "jerk": _Term((0.4, 0.4, 0.2, 0.03), (0.0, 0.21, 0.0, 0.0)),  # its change in 0.1 s
    "snap": _Term((0.5, 0.5, 0.3, 0.03), (0.0, 0.3, 0.0, 0.0)),  # its change in 0.01 s
}
TERMS = _OF_DRIVE | _OF_ACCELERATION
FLOOR, _MOVING, _SPEED, JERK = map(list(TERMS).index, ("floor", "moving", "speed", "jerk"))
DRIVE_TERMS = len(_OF_DRIVE)

_FIRST_EVIDENCE = np.array([0.3, 0.05, 0.05, 0.3])  # s of data that the first guesses count for
_MOST_EVIDENCE = 5.0  # s: the weights' memory, counted while their term matters
_EVIDENCE_GROWTH = 0.2  # of each new second; under 1, since the model was worse before
_LOOKING_AHEAD = 2.0  # on the parameters' variance: a prediction also rests on the filters' mix
_ROUGH = 4.0  # times the noise of the drives
_SPIKE_AT_REST = 3.0  # variances that one residual can count as: more would be a touch
_SPIKE_IN_MOTION = 12.0  # the same in motion, where the tails are heavier

# A low-pass with the delay d leaves a noise of about roughness / d², and misses a force's edge by
# a square that grows with d. The sum is least where d goes with the roughness's cube root.
_DELAY_PER_ROUGHNESS = 0.4
_SHORTEST_DELAY = 0.006  # s
_LONGEST_DELAY = 0.15  # s
_FIRST_ROUGHNESS = 1e-4
_ROUGHNESS_MEMORY = 20.0  # s of motion


class Noise(NamedTuple):
    """Variances in Nm².

    Attributes:
        weights, least: By residual, term and joint; what they never fall below.
        evidence: The seconds of data that each weight rests on.
        speed: The joints' speed limits.
        roughness: The mean square of an interval's length times the noise in its residual, in
            seconds times `offset_scale`s. It is the same at any rate, if it is the velocity's.
    """

    weights: Vector
    least: Vector
    evidence: Vector
    speed: Vector
    roughness: float = _FIRST_ROUGHNESS

    @classmethod
    def first_guess(cls, nominal_error: Vector, speed: Vector) -> Noise:
        """Return the noise before any data."""
        variances = np.moveaxis(np.array(list(TERMS.values())), 0, 2)[..., None] ** 2 * np.ones(
            len(speed)
        )
        variances[:, :, :DRIVE_TERMS] *= nominal_error**2
        weights, least = variances
        evidence = _FIRST_EVIDENCE[:, None, None] * np.ones(weights.shape)
        return cls(weights, np.maximum(least, 1e-6 * weights), evidence, speed)

    @property
    def delay(self) -> float:
        """The delay in seconds of the low-pass that suits this noise."""
        best = _DELAY_PER_ROUGHNESS * self.roughness ** (1 / 3)
        return min(max(best, _SHORTEST_DELAY), _LONGEST_DELAY)

    def with_floor(self, stddev: Vector) -> Noise:
        """Start the floor again from a guess, in Nm."""
        weights = self.weights.copy()
        evidence = self.evidence.copy()
        weights[:, FLOOR] = stddev**2
        evidence[:, FLOOR] = _FIRST_EVIDENCE[DETECTION]
        return self._replace(weights=weights, evidence=evidence)

    def at_least(self, stddev: Vector) -> Noise:
        """Raise the noise for learning in motion to at least this, in Nm."""
        weights = self.weights.copy()
        for kind in (PREDICTION, BLOCK_MEAN):
            weights[kind, _MOVING] = np.maximum(weights[kind, _MOVING], stddev**2)
        return self._replace(weights=weights)

    def of(self, sample: Prediction, kind: int) -> Vector:
        """Return the variance for one sample."""
        terms = squared_terms(sample, self.speed)
        return self.variance(terms, kind) + sample.doubt

    def variance(self, terms: Vector, kind: int) -> Vector:
        """Return each joint's variance, for one sample's terms or for several."""
        return np.add.reduce(terms * self.weights[kind], -2)

    def in_steady_motion(self, share_of_speed_limit: float) -> Vector:
        """Return the standard deviation of the predictions for joints that slide at that speed."""
        own = self.weights[PREDICTION]
        return np.sqrt(own[FLOOR] + own[_MOVING] + share_of_speed_limit**2 * own[_SPEED])

    def of_drives(self, terms: Vector) -> Vector:
        """Return the variance of predictions, without that of the acceleration's error.

        The samples in which that is large are the very ones from which the filters' mix is learned.
        """
        return np.add.reduce((terms * self.weights[PREDICTION])[:, :DRIVE_TERMS], 1)

    def is_rough(self, block: Block) -> bool:
        """Tell whether guessing the acceleration spoils predictions, as under a policy's steps."""
        parts = block.mean_noise_terms * self.weights[PREDICTION]
        return bool(parts[DRIVE_TERMS:].sum() > _ROUGH**2 * parts[:DRIVE_TERMS].sum())

    def updated(
        self, block: Block, of_samples: Vector, of_block: Vector, uncertainty: Vector
    ) -> Noise:
        """Take in a block, its residuals, and their variance from the model's parameters.

        On a standing arm, what is smooth or large is a touch or stiction, and must not be allowed
        for as noise in the test for contact.
        """
        motion = block.motion
        _, tested, filtered = block.residuals
        spike = _SPIKE_IN_MOTION
        if not motion.moving:
            tested = _detrending(len(tested)).dot(tested)
            spike = _SPIKE_AT_REST
        ticks = block.noise_terms, block.seconds
        whole = block.mean_noise_terms[None], np.array([block.duration]), of_block[None]
        data = (
            (*ticks, of_samples, _LOOKING_AHEAD * uncertainty, _SPIKE_IN_MOTION),
            (*ticks, tested, motion.activity * uncertainty, spike),
            (*ticks, filtered, uncertainty, _SPIKE_IN_MOTION),
            (*whole, uncertainty, _SPIKE_IN_MOTION),
        )
        sums = [exposure_and_surprise(w, *each) for w, each in zip(self.weights, data, strict=True)]
        exposure, surprise = np.array(sums).swapaxes(0, 1)
        factor = (self.evidence + surprise) / (self.evidence + exposure)
        evidence = np.minimum(self.evidence + _EVIDENCE_GROWTH * exposure, _MOST_EVIDENCE)
        weights = np.maximum(self.weights * factor, self.least)
        return self._replace(weights=weights, evidence=evidence)

    def with_roughness(self, block: Block, unit: Vector, seconds_moved: float) -> Noise:
        """Take in a block in motion, of which there have been so many seconds."""
        noise = (block.residuals.raw - block.residuals.filtered) / unit
        square = block.interval**2 * float(np.vdot(noise, noise)) / noise.size
        rate = block.duration / min(seconds_moved + block.duration, _ROUGHNESS_MEMORY)
        return self._replace(roughness=self.roughness + rate * (square - self.roughness))


@functools.cache
def _detrending(count: int) -> Vector:
    """Return the matrix that takes a straight line off so many values, but not their noise."""
    line = np.vander(np.arange(count), 2 if count > 3 else int(count > 1))
    return (np.eye(count) - line @ np.linalg.pinv(line)) * (count / (count - line.shape[1])) ** 0.5
