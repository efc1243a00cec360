"""Stochastic gradient descent."""

from __future__ import annotations

from dataclasses import dataclass

from dense_armor_ros._common.declare import setting
from dense_armor_ros.optim._backend import Array
from dense_armor_ros.optim._base import ElementwiseOptimizer


@dataclass(frozen=True)
class SGD(ElementwiseOptimizer):
    """Step against the gradient: `w -= lr g` (Orabona 2019, Algorithm 2.1).

    It follows a change as fast as it first learned, but never settles below the noise
    that its constant step lets in, and diverges if `lr` is too large for the features.

    >>> SGD(lr=0.5).step([1.0], [4.0]).tolist()
    [-1.0]
    """

    lr: float = setting(0.1, "Step size.", above=0)

    def start(self, zero: Array) -> tuple[()]:
        """Keep no state."""
        return ()

    def rule(self, state: tuple[()], weights: Array, gradient: Array) -> tuple[tuple[()], Array]:
        """Apply the equation above."""
        return state, weights - self.lr * gradient
