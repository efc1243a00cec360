"""What a block's torques leave unexplained, by the trusted model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector, add_to_diagonal, inverse_root
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise import DETECTION, PREDICTION as LEARNING

CLEAR_ODDS = 5.0  # natural logarithm of the odds over noise that a cause needs
LARGEST_MISFIT = 2.5  # mean squared standard deviations that a cause may leave
_CAUSE_ERROR = 0.04  # of a residual: what even its true cause leaves unexplained


class Observation(NamedTuple):
    """A block, the variance of its noise, and where the tip was in the base's frame.

    A block is given the noise of a single sample, since a model's errors last longer than it does.
    """

    block: Block
    noise: Vector
    tip: Vector

    @classmethod
    def of(cls, model: Model, block: Block) -> Observation:
        """Observe a block."""
        variances = (
            model.noise.variance(block.mean_noise_terms, use) for use in (LEARNING, DETECTION)
        )
        noise = np.maximum(*variances) + cable_variance(model) + block.doubt
        noise += model.stiction.variance(block.motion.velocity)
        return cls(block, noise, model.regressor.robot.tip_position(block.motion.position))

    def residual(self, model: Model) -> Vector:
        """Return the mean residual by a model."""
        return self.block.target - self.block.rows.dot(model.kalman.mean)


class Residuals(NamedTuple):
    """Some observations end to end, whitened by their noise and by the model's own uncertainty.

    Attributes:
        values: Of unit variance, if nothing touches the arm and it has not changed.
        whiten, rows: The matrix that makes them so; the regressor, which is not whitened.
    """

    values: Vector
    whiten: Vector
    rows: Vector

    @classmethod
    def of(cls, model: Model, observations: Sequence[Observation]) -> Residuals:
        """Whiten the residuals by a model."""
        rows = np.concatenate([each.block.rows for each in observations])
        values = np.concatenate([each.residual(model) for each in observations])
        noise = np.concatenate([each.noise for each in observations])
        covariance = model.kalman.covariance_of(rows)
        add_to_diagonal(covariance, noise + (_CAUSE_ERROR * values) ** 2)
        whiten = inverse_root(covariance)
        whiten = np.zeros(covariance.shape) if whiten is None else whiten
        return cls(whiten.dot(values), whiten, rows)

    def effects(self, model: Model, term: str) -> Vector:
        """Return the whitened effect of each of a term's parameters."""
        return self.whiten.dot(self.rows[:, model.regressor.blocks[term]])

    @property
    def surprising(self) -> bool:
        """Whether some cause could be clearly likelier than noise."""
        return bool(self.values.dot(self.values) - len(self.values) > CLEAR_ODDS)
