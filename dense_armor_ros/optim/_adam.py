"""Adam."""

from __future__ import annotations

from dataclasses import dataclass

from dense_armor_ros._common.declare import setting
from dense_armor_ros.optim._backend import Array
from dense_armor_ros.optim._base import ElementwiseOptimizer

_State = tuple[Array, Array, Array]
"""The step count, and discounted sums of the gradient and of its square."""


@dataclass(frozen=True)
class Adam(ElementwiseOptimizer):
    """Step along a running mean: `w -= lr m̂ / (√v̂ + eps)` (Kingma and Ba 2014, Algorithm 1).

    `m̂` and `v̂` are the bias-corrected running mean and square of the gradient. A step is about
    `lr` whatever the error, so it is slow on a large change and restless on none.

    >>> Adam(lr=0.5).step([0.0], [4.0]).round(6).tolist()
    [-0.5]
    """

    lr: float = setting(0.001, "Typical step of one weight.", above=0)
    beta1: float = setting(0.9, "Decay of the gradient's running mean.", at_least=0, below=1)
    beta2: float = setting(0.999, "Decay of the gradient's running square.", at_least=0, below=1)
    eps: float = setting(1e-8, "Added to the root of the running square.", above=0)

    def start(self, zero: Array) -> _State:
        """Start with no gradient seen."""
        return 0.0, zero, zero

    def rule(self, state: _State, weights: Array, gradient: Array) -> tuple[_State, Array]:
        """Apply the equation above, with all that turns sums into unbiased means in scalars."""
        count, mean, square = state
        beta1 = self.beta1
        beta2 = self.beta2
        count = count + 1.0
        mean = beta1 * mean + gradient
        square = beta2 * square + gradient * gradient
        unbias = ((1.0 - beta2**count) / (1.0 - beta2)) ** 0.5
        rate = self.lr * unbias * (1.0 - beta1) / (1.0 - beta1**count)
        return (count, mean, square), weights - rate * mean / (square**0.5 + self.eps * unbias)
