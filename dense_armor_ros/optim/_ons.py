"""Online Newton Step."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dense_armor_ros._common.declare import Spec, setting
from dense_armor_ros.optim._backend import NUMPY, Array, Backend, backend_of
from dense_armor_ros.optim._base import GradientOptimizer
from dense_armor_ros.optim._forgetting import forget

_State = tuple[Array, Array]
"""The step count, and a factor of the inverse: `A⁻¹ = root @ root.T`."""

_NEWTON_STEPS = 25
_PORTIONS = 200  # a saved-up discount stays under 1 / (dim + this)


@dataclass(frozen=True)
class OnlineNewtonStep(GradientOptimizer):
    """Precondition with all gradients so far: `A += g gᵀ; w -= A⁻¹ g / gamma`.

    `A` starts at `eps I`, and a step costs O(d²). With `D`, weights that leave the ball of that
    diameter are projected back in the `A`-norm, which costs O(d³). See Hazan, Agarwal and Kale
    2007, and Orabona 2019, Algorithm 7.6.

    Regret is logarithmic for exp-concave losses on a bounded set: see `from_bounds`. The defaults
    have no bound and never forget, so they cannot follow a change; a `discount` below 1 can.

    >>> OnlineNewtonStep(gamma=0.5, eps=4.0).step([0.0], [2.0]).round(6).tolist()
    [-0.5]
    """

    gamma: float = setting(1.0, "Inverse step size.", above=0)
    eps: float = setting(1e-6, "A starts at, and is discounted toward, eps I.", above=0)
    D: float | None = setting(None, "Diameter of the ball that holds the weights.", above=0)
    discount: float = setting(1.0, "Share of A kept at each step.", above=0, at_most=1)

    @classmethod
    def from_bounds(cls, G: float, D: float, alpha: float) -> OnlineNewtonStep:
        """Choose the hyper-parameters of the regret bound, with the projection on.

        Args:
            G: Bound on the gradient's norm.
            D: Diameter of the ball around zero that holds the weights.
            alpha: Exp-concavity of the loss.
        """
        for name, value in (("G", G), ("D", D), ("alpha", alpha)):
            Spec(1.0, name, above=0).check(name, value)
        gamma = min(1.0 / (4.0 * G * D), alpha) / 2.0
        return cls(gamma=gamma, eps=1.0 / (gamma * D) ** 2, D=D)

    def init_state(self, dim: int) -> _State:
        """Start with `A = eps I`."""
        return 0.0, self.eps**-0.5 * np.eye(dim)

    def rule(self, state: _State, weights: Array, gradient: Array) -> tuple[_State, Array]:
        """Apply the equations above."""
        count, root = state
        backend = backend_of(weights, gradient, root)
        root = self._discounted(backend, root, count)
        root, direction, length = _add_outer(backend, root, gradient.dot(root), 1.0)
        weights = weights - direction * (length / self.gamma)
        if self.D is not None:
            weights = _into_ball(backend, root, weights, self.D / 2.0)
        return (count + 1.0, root), weights

    def _discounted(self, backend: Backend, root: Array, count: Array) -> Array:
        """Return a new root. A slight discount is saved up, since applying it doubles the cost."""
        dim = len(root)
        every = backend.larger(1.0, 1.0 // ((1.0 - self.discount) * (dim + _PORTIONS) + 1e-9))
        due = (count + 1.0) % every == 0.0
        if backend is NUMPY and not due:
            return root.copy()
        scale, axis, floor = forget(
            backend, dim, count // every, self.discount ** (every * due), self.eps
        )
        root = backend.xp.multiply(root, scale)
        return _add_outer(backend, root, root[axis].copy(), floor)[0]


def _add_outer(
    backend: Backend, root: Array, seen: Array, weight: Array
) -> tuple[Array, Array, Array]:
    """Add `weight * x xᵀ` to `A`, given `seen = x @ root`, by Potter's rank-one update.

    Returns the new root, and a vector and a number whose product is the new `A⁻¹ x`.
    """
    total = 1.0 + weight * backend.dot(seen, seen)
    direction = root.dot(seen)
    root = backend.subtract_outer(root, direction, seen, weight / (total + total**0.5))
    return root, direction, 1.0 / total


def _into_ball(backend: Backend, root: Array, point: Array, radius: float) -> Array:
    """Find the point of the ball that is nearest in the `A`-norm.

    It is `(I + mu A⁻¹)⁻¹ point` for the `mu` that puts it on the sphere. The inverse of its length
    is concave in `mu`, so Newton's method rises to that `mu` from zero without overshooting.
    """
    xp = backend.xp
    inside = point.dot(point) ** 0.5 <= radius
    if backend is NUMPY and (inside or not np.isfinite(root).all()):
        return point
    axes, singular, _ = xp.linalg.svd(root)
    spectrum = singular**2
    along = point.dot(axes)
    mu = 0.0
    for _ in range(_NEWTON_STEPS):
        damping = 1.0 + mu * spectrum
        squares = (along / damping) ** 2
        length2 = squares.sum()
        mu += (length2**0.5 / radius - 1.0) * length2 / squares.dot(spectrum / damping)
    return xp.where(inside, point, axes.dot(along / (1.0 + mu * spectrum)))
