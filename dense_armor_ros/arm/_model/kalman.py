"""A Kalman filter for parameters x that drift, measured as y = H x + noise of variance R.

    S = H P H' + R,    x += P H' S⁻¹ (y - H x),    P -= P H' S⁻¹ H P

It knows nothing of arms. Every step returns a new estimate, and leaves the old one as it was.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector, add_to_diagonal, inverse_root, plus_gram
from dense_armor_ros._common.threads import on_one_thread

PRIOR_TAIL = 3.0  # standard deviations from which an estimate widens its prior: URDFs can be off


class Correction(NamedTuple):
    """H P; the inverse of S's Cholesky factor; y - H x; and the diagonal of H P H'."""

    cross: Vector
    whiten: Vector
    innovations: Vector
    uncertainty: Vector


def _span(rows: Vector) -> slice:
    """Return the columns from the first to the last that is not zero. Only they need reading."""
    (used,) = np.logical_or.reduce(rows, dtype=bool).nonzero()
    return slice(used[0], used[-1] + 1) if len(used) else slice(0)


class Estimate(NamedTuple):
    """The mean x, its covariance P, and each parameter's variance before any data."""

    mean: Vector
    covariance: Vector
    prior: Vector

    @on_one_thread
    def covariance_of(self, rows: Vector) -> Vector:
        """Return the covariance of `rows @ mean`."""
        own = _span(rows)
        used = rows[:, own]
        return used @ (self.covariance[own, own] @ used.T)

    def variances(self, rows: Vector) -> Vector:
        """Return the diagonal of that."""
        return abs(self.covariance_of(rows).diagonal())

    def correction(
        self, rows: Vector, innovations: Vector, noise: Vector, share: float, outlier: float
    ) -> Correction:
        """Work out what measurements would change.

        Each counts as that share of an independent one. An innovation beyond `outlier` standard
        deviations gets the noise that would make it usual (Huber 1964).
        """
        own = _span(rows)
        cross = rows[:, own] @ self.covariance[own]
        gram = cross.dot(rows.T)
        uncertainty = gram.diagonal().copy()
        noise = np.maximum(noise, (innovations / outlier) ** 2 - uncertainty)
        add_to_diagonal(gram, noise / share)
        if (whiten := inverse_root(gram)) is None:  # the prior is too wide for double precision
            whiten = np.zeros_like(gram)
        return Correction(cross, whiten, innovations, uncertainty)

    def corrected(self, correction: Correction) -> Estimate:
        """Take in those measurements."""
        gain = correction.whiten.dot(correction.cross)
        mean = self.mean + correction.whiten.dot(correction.innovations).dot(gain)
        return Estimate(mean, plus_gram(self.covariance, gain, -1.0), self.prior)

    def corrected_in(self, own: NDArray[np.intp], correction: Correction) -> Estimate:
        """Let the measurements change only some parameters (Schmidt 1966).

        Their covariance with the others is kept, so they follow when those are corrected later.
        """
        gain = correction.whiten.dot(correction.cross)
        own_gain = gain[:, own]
        mean = self.mean.copy()
        mean[own] += correction.whiten.dot(correction.innovations).dot(own_gain)
        rows = self.covariance[own] - own_gain.T.dot(gain)
        covariance = self.covariance.copy()
        covariance[own] = rows
        covariance[:, own] = rows.T
        return Estimate(mean, covariance, self.prior)

    def drifted(self, shares: Vector, together: Vector, of_tails: Vector | float = 0.0) -> Estimate:
        """Add process noise: as shares of the prior variance, and along each row of `together`.

        An estimate far out in its prior widens that. The share `of_tails` of that widening is added
        too. It speeds up the learning of that parameter, but forgets some of the data so far.
        """
        prior = np.maximum(self.prior, (self.mean / PRIOR_TAIL) ** 2 * (self.prior > 0.0))
        covariance = plus_gram(self.covariance, together, 1.0)
        add_to_diagonal(covariance, of_tails * (prior - self.prior) + shares * prior)
        return Estimate(self.mean, covariance, prior)

    def with_wider_prior(
        self, priors: Iterable[tuple[slice, Vector]], least_gain: float
    ) -> Estimate:
        """Return the estimate that the best of some blocks' wider priors would have led to.

        Taking information out of a prior is a measurement of zero with a negative variance.
        `least_gain` is by how much the chi-squared of all the data so far must fall.
        """
        best = self
        for block, variance in priors:
            prior = self.prior[block]
            if not prior.size or (prior > 0.5 * variance).any():
                continue
            cross = self.covariance[block]
            least = prior**2 / (variance - prior)
            spread = np.diag(prior + least) - cross[:, block]
            whiten = inverse_root(spread)
            if whiten is None or (pull := whiten.dot(self.mean[block])).dot(pull) < least_gain:
                continue
            # Data only lowers a variance, so `spread` is at least `least`. After inexact updates
            # it may be less, and the gain is then only that of a matrix that is nearly singular.
            if inverse_root(spread - np.diag(0.5 * least)) is None:
                continue
            least_gain = pull.dot(pull)
            gain = whiten.dot(cross)
            wider = self.prior.copy()
            wider[block] = variance
            covariance = plus_gram(self.covariance, gain, 1.0)
            best = Estimate(self.mean + pull.dot(gain), covariance, wider)
        return best

    def with_prior_again(self, own: NDArray[np.intp], share: float) -> Estimate:
        """Measure some parameters as zero, with that share of their prior's information.

        The errors of work that repeats would else outweigh any prior, and in time draw a parameter
        that the work hardly shows to any value. The covariance stays, since nothing new is known.
        """
        rows = np.zeros((len(own), len(self.mean)))
        rows[range(len(own)), own] = 1.0
        pull = self.correction(rows, -self.mean[own], self.prior[own], share, np.inf)
        return self.shifted(pull.whiten.dot(pull.innovations).dot(pull.whiten).dot(pull.cross))

    def widened(self, variances: Vector) -> Estimate:
        """Admit that each parameter may have changed, with that variance."""
        covariance = self.covariance.copy()
        add_to_diagonal(covariance, variances)
        return self._replace(covariance=covariance)

    def shifted(self, change: Vector) -> Estimate:
        """Take a change that was found by other means."""
        return self._replace(mean=self.mean + change)

    def cloned(self, rows: Vector, places: NDArray[np.intp]) -> Estimate:
        """Set the parameters at `places` to `rows @ parameters`, correlations and all."""
        mean = self.mean.copy()
        covariance = self.covariance.copy()
        mean[places] = rows.dot(mean)
        covariance[places] = rows.dot(covariance)
        covariance[:, places] = covariance.dot(rows.T)
        return Estimate(mean, 0.5 * (covariance + covariance.T), self.prior)
