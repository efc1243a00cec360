"""Follow the regularized leader."""

from __future__ import annotations

from dataclasses import dataclass

from dense_armor_ros._common.declare import setting
from dense_armor_ros.optim._backend import Array
from dense_armor_ros.optim._base import ElementwiseOptimizer

_State = tuple[Array, Array]
"""The step count and the sum of gradients."""


@dataclass(frozen=True)
class FTRLProximal(ElementwiseOptimizer):
    """Solve for the weights anew: `z += g; w = -sign(z) max(|z| - l1, 0) / (t^beta / alpha + l2)`.

    See Orabona 2019, Algorithm 7.2 and Example 7.24, and McMahan 2011; `l1` is constant here.
    The `weights` argument is ignored, and a weight whose `|z|` is within `l1` is exactly zero.
    The growing divisor pulls every weight toward zero, which leaves a small bias.

    >>> (FTRLProximal(l1=1.0).step([9.0, 9.0], [4.0, 0.5]) + 0.0).tolist()
    [-3.0, 0.0]
    """

    alpha: float = setting(1.0, "Step size at the first sample.", above=0)
    beta: float = setting(0.5, "Exponent with which the step shrinks.", at_least=0, at_most=2)
    l1: float = setting(0.0, "Summed gradient below which a weight is zero.", at_least=0)
    l2: float = setting(0.0, "Added to the divisor; caps the step at 1 / l2.", at_least=0)

    def start(self, zero: Array) -> _State:
        """Start with no gradient seen."""
        return 0.0, zero

    def rule(self, state: _State, weights: Array, gradient: Array) -> tuple[_State, Array]:
        """Apply the equations above."""
        count = state[0] + 1.0
        total = state[1] + gradient
        above = total - self.l1
        below = total + self.l1
        # x + |x| is twice max(x, 0), and x - |x| is twice min(x, 0).
        twice_shrunk = (above + abs(above)) + (below - abs(below))
        return (count, total), twice_shrunk * (-0.5 / (count**self.beta / self.alpha + self.l2))
