"""AdaGrad."""

from __future__ import annotations

from dataclasses import dataclass

from dense_armor_ros._common.declare import setting
from dense_armor_ros.optim._backend import Array
from dense_armor_ros.optim._base import ElementwiseOptimizer

_State = tuple[Array]
"""The sum of squared gradients."""


@dataclass(frozen=True)
class AdaGrad(ElementwiseOptimizer):
    """Give each weight a shrinking step: `G += g²; w -= lr g / (√G + eps)`.

    This is Algorithm 4.1 of Orabona 2019 with one `lr` for all coordinates, so the regret
    bound of its Theorem 4.32 does not apply. Steps only shrink: a late change is followed slowly.

    >>> AdaGrad(lr=0.5).step([0.0], [4.0]).round(6).tolist()
    [-0.5]
    """

    lr: float = setting(0.1, "Largest step of one weight.", above=0)
    eps: float = setting(1e-8, "Added to the root of the summed squares.", above=0)

    def start(self, zero: Array) -> _State:
        """Start with no gradient seen."""
        return (zero,)

    def rule(self, state: _State, weights: Array, gradient: Array) -> tuple[_State, Array]:
        """Apply the equations above."""
        squares = state[0] + gradient * gradient
        return (squares,), weights - self.lr * gradient / (squares**0.5 + self.eps)
