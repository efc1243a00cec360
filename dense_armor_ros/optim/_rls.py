"""Recursive least squares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dense_armor_ros._common.declare import setting
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim._backend import Array, backend_of
from dense_armor_ros.optim._base import Optimizer
from dense_armor_ros.optim._forgetting import forget

_State = tuple[Array, Array, Array, Array]
"""The step count, a factor of the covariance, each output's noise variance, and its evidence."""

_NOISE_MEMORY = 100.0  # samples
_SCALE = {"at_least": 1e-12, "at_most": 1e12}  # so that squares stay finite


@dataclass(frozen=True)
class RecursiveLeastSquares(Optimizer):
    """Keep the Bayesian least-squares fit to all samples so far, for several outputs at once.

    It needs the feature rows and not only the gradient, so its `step` and `update` take `rows`
    (outputs by weights) and `errors` (prediction minus target). Each output's noise is learned.
    An error beyond `outlier` standard deviations counts as one from a noisier sensor. Forgetting
    returns the covariance toward the prior and no further, so it cannot wind up at rest.
    A step costs O(d²) an output.

    >>> RecursiveLeastSquares(prior=3.0).step([0.0], rows=[[1.0]], errors=[-2.0]).round(3).tolist()
    [1.8]
    """

    forgetting: float = setting(1.0, "Share of the past kept at each sample.", above=0, at_most=1)
    prior: float = setting(100.0, "Standard deviation of a weight before any data.", **_SCALE)
    noise: float = setting(1.0, "First guess at the noise's standard deviation.", **_SCALE)
    min_noise: float = setting(1e-4, "The least noise that is believed.", **_SCALE)
    outlier: float = setting(
        3.0, "Standard deviations from which an error counts less.", above=1, at_most=1e12
    )

    def init_state(self, dim: int, outputs: int = 1) -> _State:
        """Start from the prior, for `dim` weights and `outputs` rows a sample."""
        return 0.0, self.prior * np.eye(dim), self.noise**2 * np.ones(outputs), 1.0

    def update(
        self, state: _State, weights: Array, rows: Array, errors: Array
    ) -> tuple[_State, Array]:
        """Return the next state and weights. Runs under `jax.jit`, `vmap` and `lax.scan`."""
        weights, rows, errors = self._arrays(state, weights=weights, rows=rows, errors=errors)
        shape = (len(state[2]), len(weights))
        if rows.shape != shape or errors.shape != shape[:1]:
            raise SampleError(
                f"rows and errors must have shapes {shape} and {shape[:1]}, "
                f"not {rows.shape} and {errors.shape}"
            )
        return self.learn(state, weights, rows, errors)

    def step(self, weights: Array, rows: Array, errors: Array) -> Array:
        """Return the next weights, and keep the state in this object."""
        sizes = np.size(weights), np.size(errors)
        return self._step(lambda: self.init_state(*sizes), weights, rows, errors)

    def learn(
        self, state: _State, weights: Array, rows: Array, errors: Array, share: Array = 1.0
    ) -> tuple[_State, Array]:
        """Do the arithmetic of `update`, on one sample or on several with their rows stacked.

        Together they count as `share` of an independent sample.
        """
        count, root, noise, evidence = state
        backend = backend_of(rows, errors, root)
        samples = len(errors) // len(noise)
        if samples > 1:
            noise = backend.xp.concatenate(samples * [noise])
        smaller = backend.smaller
        larger = backend.larger
        each_share = share / samples
        evidence = evidence * (1.0 - 1.0 / _NOISE_MEMORY) ** share + share
        rate = share / evidence
        limit = self.outlier**2
        least = self.min_noise**2

        def weigh(noise: Array, uncertainty: Array, error: Array) -> tuple[Array, Array]:
            """Return the variance to give one output's error, and its next noise."""
            expected = noise + uncertainty
            square = error * error
            usual = smaller(square, limit * expected)
            # An outlier gets the noise that would make it usual. An error tells of the noise only
            # as far as the weights' uncertainty does not explain it.
            gain = noise / expected
            following = noise + rate * gain * gain * (usual - expected)
            return (noise + (square - usual) / limit) / each_share, larger(following, least)

        # Potter's square-root update, for all rows at once and one more that stands for the prior.
        scale, axis, floor = forget(
            backend, len(root), count, self.forgetting**share, self.prior**-2.0
        )
        seen = backend.with_axis(rows, root, axis)
        gram = seen.dot(seen.T)
        variances, noise = backend.each(weigh, noise, gram.diagonal()[:-1], errors)
        whiten, shrink = backend.factors(gram, variances, 1.0 / (floor + 1e-30))
        gain = whiten.dot(seen).dot(root.T)
        root = backend.subtract_product(root, gain, shrink.dot(seen), scale)
        direction = whiten[:, :-1].dot(errors).dot(gain)
        noise = backend.xp.array(noise)
        if samples > 1:
            noise = noise.reshape(samples, -1).sum(0) / samples
        return (count + 1.0, root, noise, evidence), weights - direction

    def variance(self, state: _State, rows: Array) -> Array:
        """Return each row's variance that comes from the weights' uncertainty, without noise."""
        seen = rows.dot(state[1])
        return (seen * seen).sum(1)

    def widen(self, state: _State, directions: Array, least_noise: float = 0.0) -> _State:
        """Admit that the weights may have moved by one standard deviation along each row.

        A noise estimate under `least_noise`, a standard deviation, is raised to it.
        """
        count, root, noise, evidence = state
        xp = backend_of(root, directions).xp
        upper = xp.linalg.qr(xp.concatenate((root.T, directions)), mode="r")
        return count, upper.T.copy(), xp.maximum(noise, least_noise**2), evidence
