"""What could have caused a run of innovations, and how likely each cause makes it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._blas import add_to_diagonal, inverse_root
from dense_armor_ros.arm._kalman import KalmanFilter
from dense_armor_ros.arm._prior import body

LOAD_SHAPE = body(c.LOAD_SIZE)
"""The standard deviations of a change of load, per kg."""


class Explanation(NamedTuple):
    """How one cause, or each of several, explains the innovations.

    Attributes:
        log_odds: The logarithm of the likelihood ratio to noise alone.
        misfit: The mean square of what is left, in standard deviations.
        cause: Its likeliest size.
    """

    log_odds: Vector
    misfit: Vector
    cause: Vector


def explain(innovations: Vector, effects: Vector) -> Explanation:
    """Fit `innovations = effects @ cause + noise`, where both are whitened.

    The cause is Gaussian, and as large as it must be to account for the innovations. Integrating
    it out makes a cause with more freedom pay for that freedom (Occam's factor).
    """
    energy = innovations @ innovations
    gram = effects.swapaxes(-1, -2) @ effects
    precision = (np.trace(gram, axis1=-2, axis2=-1) / (energy + 1e-9) + 1e-9)[..., None, None]
    information, pull = gram + precision * np.eye(gram.shape[-1]), innovations @ effects
    cause = np.linalg.solve(information, pull[..., None])[..., 0]
    explained = (cause * pull).sum(-1)
    odds = 0.5 * (explained - np.linalg.slogdet(information / precision)[1])
    return Explanation(odds, (energy - explained) / len(innovations), cause)


def force_effects(sites: Sites, position: Vector) -> Vector:
    """Return the torques that resist a wrench at each site, by site, joint and axis of the base.

    A moment is a force on a short lever, so it counts for less.
    """
    return sites.jacobians(position) * np.repeat([-1.0, -c.LOAD_SIZE], 3)


class Residuals(NamedTuple):
    """Mean innovations by block and joint, with their rows and their noise's variance."""

    rows: Vector
    innovations: Vector
    noise: Vector

    def whitener(self, kalman: KalmanFilter, blocks: int) -> Vector:
        """Return what whitens the last blocks, end to end. No cause is known exactly."""
        rows, innovations, noise = (np.concatenate(part[-blocks:]) for part in self)
        covariance = kalman.predictive(rows)
        add_to_diagonal(covariance, noise + (c.MISFIT * innovations) ** 2)
        whiten = inverse_root(covariance)
        return np.zeros((len(noise), len(noise))) if whiten is None else whiten
