"""What a block's torques leave unexplained by the trusted model, and how that model errs.

    r = b + (what a cause adds) + v

The model's error b is the same wherever the arm does the same, so it is no fresh noise. It has the
covariance Φ P Φ' from the parameters, plus what no parameter covers: cables, stiction, and the
learned noise of blocks. From one block to the next it is taken as a Markov process, b ← A b + w.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from dense_armor_ros._common.blas import Vector, add_to_diagonal, inverse_root
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._learning import priors
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._model.noise import BLOCK_MEAN

_WHITE_SHARE = 0.5  # of the blocks' learned noise, that is also taken to be new in each block


@dataclass(frozen=True, eq=False)
class Observation:
    """A block as a model sees it.

    Attributes:
        residual, noise: r, and the variance of v.
        error, unmodelled: The covariance of b; the standard deviation of its part beyond Φ P Φ'.
        projected: Φ P.
        whitening: The matrix that gives r a unit variance, if it has no cause.
        tip, up: Where the tip is, and the direction against gravity, in the base's frame.
    """

    block: Block
    residual: Vector
    noise: Vector
    error: Vector
    unmodelled: Vector
    projected: Vector
    whitening: Vector
    tip: Vector
    up: Vector

    @classmethod
    def of(cls, model: Model, block: Block, with_doubt: bool = True) -> Observation:
        """Observe a block: with the variance that its samples bring themselves, or without."""
        robot = model.regressor.robot
        motion = block.motion
        residual = block.target - block.rows.dot(model.kalman.mean)
        learned = model.noise.variance(block.mean_noise_terms, BLOCK_MEAN)
        stiction = model.stiction.variance(block.velocities).sum(axis=0) / len(block.samples)
        unmodelled = learned + stiction + cable_variance(model) + with_doubt * block.doubt
        noise = _WHITE_SHARE * learned + (priors.CAUSE_ERROR * residual) ** 2
        projected = UNCERTAINTY_FACTOR * block.rows.dot(model.kalman.covariance)
        error = projected.dot(block.rows.T)
        add_to_diagonal(error, unmodelled)
        felt = (motion.base or robot.fixed_base).acceleration[:3] + robot.gravity
        up = felt - robot.load_gravity
        tip = robot.tip_position(motion.position)
        up /= math.sqrt(up.dot(up)) or 1.0
        whiten = inverse_root(error + np.diag(noise))
        whitening = np.zeros(error.shape) if whiten is None else whiten
        return cls(block, residual, noise, error, unmodelled**0.5, projected, whitening, tip, up)

    def transition(self, before: Observation) -> tuple[Vector, Vector]:
        """Return A, and the covariance of w, for the step from an earlier observation."""
        activity = max(self.block.samples[-1].motion.activity, before.block.motion.activity)
        rate = activity / priors.ERROR_TIME + 1.0 / priors.DRIFT_TIME
        keep = np.exp(-rate * self.block.duration)
        cross = self.projected.dot(before.block.rows.T)
        earlier = before.projected.dot(before.block.rows.T)
        add_to_diagonal(cross, keep * self.unmodelled * before.unmodelled)
        add_to_diagonal(earlier, before.unmodelled**2)
        carried = lapack.dposv(earlier, cross.T)[1].T
        return carried, self.error - carried.dot(cross.T)

    def seen_by(self, model: Model) -> Observation:
        """Return this block's residual and Φ P by another model."""
        rows = self.block.rows
        residual = self.block.target - rows.dot(model.kalman.mean)
        projected = UNCERTAINTY_FACTOR * rows.dot(model.kalman.covariance)
        return replace(self, residual=residual, projected=projected)

    @cached_property
    def chi_squared(self) -> float:
        """That of r, if it has no cause."""
        whitened = self.whitening.dot(self.residual)
        return float(whitened.dot(whitened))
