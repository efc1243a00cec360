"""The Kalman filter over all parameters, the load included."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._blas import add_to_diagonal, inverse_root, subtract_gram
from dense_armor_ros.arm._constants import STAGE_ROWS, TAIL


class KalmanFilter:
    """Recursive least squares whose parameters may drift, each at its own rate.

    Attributes:
        mean: The estimate. It is replaced, and never changed in place.
        covariance: Its covariance.
        prior: Each parameter's variance before any data.
    """

    def __init__(self, mean: Vector, covariance: Vector, prior: Vector) -> None:
        """Start from an estimate."""
        self.mean, self.covariance = mean, np.array(covariance, order="C")
        self.prior = prior

    def predictive(self, rows: Vector) -> Vector:
        """Return the covariance of `rows @ mean`."""
        return rows.dot(self.covariance).dot(rows.T)

    def variances(self, rows: Vector) -> Vector:
        """Return its diagonal."""
        return abs(self.predictive(rows).diagonal())

    def update(
        self, rows: Vector, innovations: Vector, noise: Vector, shares: Vector, outlier: float
    ) -> Generator[None, None, Vector]:
        """Take in measurements, in stages. Return the variance that each had from the parameters.

        Each counts as its share of an independent one. An innovation beyond `outlier` standard
        deviations gets the noise that would make it usual (Huber).
        """
        parts = [np.s_[first : first + STAGE_ROWS] for first in range(0, len(rows), STAGE_ROWS)]
        cross = np.empty(rows.shape)
        for part in parts:
            rows[part].dot(self.covariance, cross[part])
            yield
        gram = cross.dot(rows.T)
        uncertainty = gram.diagonal().copy()
        noise = np.maximum(noise, (innovations / outlier) ** 2 - uncertainty)
        add_to_diagonal(gram, noise / shares)
        yield
        if (whiten := inverse_root(gram)) is None:  # the prior is too wide for double precision
            return uncertainty
        yield
        gain, whitened = whiten.dot(cross), whiten.dot(innovations)
        yield
        for part in parts:  # whitened measurements are independent, so each part is a whole update
            self.mean = self.mean + whitened[part].dot(gain[part])
            subtract_gram(self.covariance, gain[part])
            yield
        return uncertainty

    def drift(self, shares: Vector) -> None:
        """Add process noise, as shares of the prior variance.

        The prior has heavy tails: it widens to hold an estimate that has left it.
        """
        self.set_prior(np.maximum(self.prior, (self.mean / TAIL) ** 2 * (self.prior > 0.0)))
        self.widen(shares * self.prior)

    def set_prior(self, prior: Vector) -> None:
        """Take another prior variance, and add to the covariance what it has gained."""
        self.widen(np.maximum(prior - self.prior, 0.0))
        self.prior = prior

    def widen(self, variances: Vector) -> None:
        """Admit that each parameter may have changed, by so much."""
        add_to_diagonal(self.covariance, variances)

    def shift(self, change: Vector) -> None:
        """Take a change that was found by other means."""
        self.mean = self.mean + change

    def clone(self, rows: Vector, places: NDArray[np.intp]) -> None:
        """Set the parameters at `places` to `rows @ parameters`, correlations and all."""
        self.mean = self.mean.copy()
        self.mean[places] = rows.dot(self.mean)
        self.covariance[places] = rows.dot(self.covariance)
        self.covariance[:, places] = self.covariance.dot(rows.T)
        self.covariance[:] = 0.5 * (self.covariance + self.covariance.T)
