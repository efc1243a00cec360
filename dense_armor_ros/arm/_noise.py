"""The noise's variance as a learned function of the motion: a weighted sum of `NOISE`'s terms."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._blocks import Block, Prediction
from dense_armor_ros.arm._filters import ALTERNATIVES

INNOVATION, SIGNAL = range(2)
"""The rows of the weights: for the innovation, and for contact detection's signal."""

_IN_NOMINAL_ERRORS = 4  # the first terms; the others are shares of a torque
_ONLY_IN_MOTION = np.array([[name not in ("floor", "speed")] for name in c.NOISE], float)
_FILTERS = np.eye(1 + ALTERNATIVES)
_INERTIAL = np.array([_FILTERS[0], _FILTERS[1 + c.SLOW], _FILTERS[1 + c.QUICK] - _FILTERS[1]])


@functools.cache
def _trend(count: int) -> Vector:
    """Return the projection of so many values onto a straight line, if they leave any freedom."""
    line = np.vander(np.arange(count), 2 if count > 3 else int(count > 1))
    return line @ np.linalg.pinv(line)


class Noise:
    """Variances in Nm², of the `INNOVATION` and of the `SIGNAL`.

    Attributes:
        weights: By row, term and joint.
        evidence: The seconds of data that each weight rests on.
    """

    def __init__(self, unit: Vector, speed: Vector) -> None:
        """Start from a wide guess."""
        self._unit, self._speed = unit, speed
        guesses = np.array(list(c.NOISE.values())).T[..., None] ** 2 * np.ones(len(unit))
        guesses[:, :_IN_NOMINAL_ERRORS] *= unit**2
        self.weights, least = guesses[:2], guesses[2]
        self._least = np.maximum([0.0 * least, least], 1e-6 * self.weights)
        self.evidence = np.multiply.outer(c.FIRST_EVIDENCE, np.ones(least.shape))

    def guess(self, floor: float) -> None:
        """Start the floor again from a standard deviation in nominal errors."""
        self.weights[:, 0], self.evidence[:, 0] = (floor * self._unit) ** 2, min(c.FIRST_EVIDENCE)

    def raise_to(self, stddev: Vector) -> None:
        """Raise the innovation's noise in motion to at least this, in Nm."""
        self.weights[INNOVATION, 1] = np.maximum(self.weights[INNOVATION, 1], stddev**2)

    def terms(self, samples: Sequence[Prediction]) -> Vector:
        """Return the terms, by sample, term and joint."""
        columns = (
            (s.motion.velocity, s.motion.accelerations, s.inertia, s.motion.activity)
            for s in samples
        )
        *arrays, activity = map(np.array, zip(*columns, strict=True))
        return self._terms(activity[:, None, None], *arrays)

    def of(self, sample: Prediction, row: int) -> Vector:
        """Return one row's variance for one sample."""
        motion = sample.motion
        terms = self._terms(motion.activity, motion.velocity, motion.accelerations, sample.inertia)
        return self.variance(terms, row)

    def _terms(
        self, activity: Vector | float, velocity: Vector, accelerations: Vector, inertia: Vector
    ) -> Vector:
        terms = np.empty((*velocity.shape[:-1], *self.weights.shape[1:]))
        terms[..., :2, :] = 1.0
        terms[..., 2, :] = c.SHARP / (c.SHARP + abs(velocity))
        terms[..., 3, :] = velocity / self._speed
        terms[..., _IN_NOMINAL_ERRORS:, :] = _INERTIAL @ accelerations @ inertia
        return terms * terms * activity**_ONLY_IN_MOTION

    def least(self) -> list[list[float]]:
        """Return a lower bound of the signal's variance: at rest, and what activity adds to it."""
        return self.weights[SIGNAL, :2].tolist()

    def variance(self, terms: Vector, row: int) -> Vector:
        """Return one row's variance for each joint, for one sample's terms or for several."""
        return np.add.reduce(terms * self.weights[row], -2)

    def for_learning(self, terms: Vector) -> Vector:
        """Return the innovation's variance without that of the acceleration's error.

        The samples in which that is large are the very ones from which the filters' mix is learned.
        """
        return np.add.reduce((terms * self.weights[INNOVATION])[:, :_IN_NOMINAL_ERRORS], 1)

    def update(self, block: Block, innovations: Vector, uncertainty: Vector) -> None:
        """Take a step of expectation-maximization, in its multiplicative form.

        `uncertainty` is the part of the innovations' variance that comes from the parameters. On a
        standing arm, what is smooth or large is a touch or stiction, and no noise to be allowed.
        """
        activity, tested = block.motion.activity, block.signals
        standing = bool(activity < c.FIRST_MOVE)
        if standing:
            tested = tested - _trend(len(tested)).dot(tested)
        signals = np.array((innovations, tested)).swapaxes(0, 1)
        parts = block.terms[:, None] * self.weights
        variance = parts.sum(2) + uncertainty[:, None] * [[1.0], [activity]]
        exposure = parts * (block.seconds[:, None, None] / variance)[:, :, None]
        most = [[c.NOISE_CLIP[1]], [c.NOISE_CLIP[not standing]]]
        surprise = np.minimum(signals * signals / variance, most)[:, :, None]
        seen, evidence = exposure.sum(0), self.evidence
        factor = (evidence + (exposure * surprise).sum(0)) / (evidence + seen)
        self.weights = np.maximum(self.weights * factor, self._least)
        self.evidence = np.minimum(evidence + c.NOISE_GROWTH * seen, c.MOST_EVIDENCE)
