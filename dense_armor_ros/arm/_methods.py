"""How each family of optimizers is fed. Errors are in units of each joint's nominal error."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.linalg.blas import daxpy, ddot, dgemv, dscal

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._basis import Basis
from dense_armor_ros.arm._features import Features
from dense_armor_ros.optim import GradientOptimizer, RecursiveLeastSquares

INDEPENDENT = 0.03
"""Seconds within which errors are not independent, so that a faster stream tells no more."""
BATCH = 0.017
"""Seconds over which gradients are averaged, so that a step size means the same at any rate."""

_STEEPEST = 4.0  # times the usual curvature
_STACK_SECONDS, _STACK_SAMPLES = 0.0025, 4


def gradient_factor(
    half_gradient_squared: Any, error_squared: Any, weights_per_joint: float
) -> Any:
    """Return the 2 of a squared loss, or less where large features would make any step unstable."""
    return 2.0 / (
        1.0 + half_gradient_squared / (_STEEPEST * weights_per_joint * error_squared + 1e-30)
    )


class GradientMethod:
    """Steps in whitened coordinates, where one step size suits every direction.

    Attributes:
        axes: The change of the parameters per unit of each weight.
        stride: The squared size of the last step, in the units of a squared error.
    """

    def __init__(self, optimizer: GradientOptimizer, features: Features, basis: Basis) -> None:
        """Start with an empty batch."""
        self.optimizer, self._matrix, self._unit = optimizer, features.matrix, features.unit
        self.axes = basis.whitening @ basis.axes(features.prior)
        self._transposed = self.axes.T
        self._per_joint = len(self.axes) / len(self._unit)
        self._sum = np.zeros(0)
        self._seconds, self._count, self.stride = 0.0, 0, 0.0

    def first_state(self) -> Any:
        """Return the optimizer's state before any sample."""
        return self.optimizer.init_state(len(self.axes))

    def learn(self, state: Any, weights: Vector, errors: Vector, step: float) -> tuple[Any, Vector]:
        """Add the latest sample to the batch, and step once the batch is long enough."""
        gradient = self.axes.dot(self._matrix.dot(errors / self._unit))
        dscal(
            gradient_factor(ddot(gradient, gradient), ddot(errors, errors), self._per_joint),
            gradient,
        )
        if self._count:
            gradient += self._sum
        if self._seconds + step < BATCH:
            self._sum, self.stride = gradient, 0.0
            self._seconds, self._count = self._seconds + step, self._count + 1
            return state, weights
        if self._count:
            dscal(1.0 / (self._count + 1), gradient)
            self._seconds, self._count = 0.0, 0
        state, moved = self.optimizer.rule(state, weights, gradient)
        change = moved - weights
        self.stride = ddot(change, change)
        return state, moved

    def parameters(self, anchor: Vector, weights: Vector) -> Vector:
        """Return `anchor + weights @ axes`."""
        return dgemv(1.0, self._transposed, weights, 1.0, anchor)

    def uncertainty(self, state: Any) -> float:
        """Return 0: a gradient optimizer does not know how sure it is."""
        return 0.0

    def widen(self, state: Any, directions: Vector, least_noise: float) -> Any:
        """Return the state as it is: there is no prior to widen."""
        return state


class LeastSquaresMethod:
    """Gives recursive least squares every sample, in coordinates where the prior is 1.

    The samples of a fast stream are stacked, since one update on three costs less than three.

    Attributes:
        axes: The change of the parameters per unit of each weight.
        stride: 0, since its steps cannot overshoot; NaN if the weights are no longer finite.
    """

    stride = 0.0

    def __init__(self, optimizer: RecursiveLeastSquares, features: Features, basis: Basis) -> None:
        """Prepare to project the features, which is cheap because only the links' rows mix."""
        self.optimizer, self._prior, self._links = optimizer, features.prior, basis.links
        self.axes = basis.axes(features.prior)
        kept, inertial = basis.links.shape
        self._columns = np.zeros((len(self.axes), len(features.unit)))
        self._to_links, self._to_others = np.split(self._columns, [kept])
        self._from_links, self._from_others = np.split(features.matrix, [inertial])
        self._diagonal = np.r_[np.ones(kept), features.prior[inertial:]]
        self._scale = np.outer(self._diagonal, 1 / features.unit)
        self._transposed = basis.links.T
        self._stacked_rows = np.zeros((_STACK_SAMPLES * len(features.unit), len(self.axes)))
        self._stacked_errors = np.zeros(len(self._stacked_rows))
        self._seconds, self._filled = 0.0, 0

    def first_state(self) -> Any:
        """Return the optimizer's state before any sample."""
        return self.optimizer.init_state(*self._columns.shape)

    def learn(self, state: Any, weights: Vector, errors: Vector, step: float) -> tuple[Any, Vector]:
        """Learn from the latest sample and any stacked before it, or stack it too."""
        rows, step, start = self._rows(), self._seconds + step, self._filled
        if start or step < _STACK_SECONDS:
            end = start + len(errors)
            self._stacked_rows[start:end], self._stacked_errors[start:end] = rows, errors
            if step < _STACK_SECONDS and end < len(self._stacked_errors):
                self._seconds, self._filled, self.stride = step, end, 0.0
                return state, weights
            rows, errors = self._stacked_rows[:end], self._stacked_errors[:end]
            self._seconds, self._filled = 0.0, 0
        share = step / INDEPENDENT if step < INDEPENDENT else 1.0
        state, weights = self.optimizer.learn(state, weights, rows, errors, share)
        self.stride = 0.0 * ddot(weights, weights)
        return state, weights

    def parameters(self, anchor: Vector, weights: Vector) -> Vector:
        """Return `anchor + weights @ axes`, without multiplying the zeros of `axes`."""
        kept, inertial = self._links.shape
        parameters = dgemv(1.0, self._transposed, weights, 1.0, anchor)
        return daxpy(
            weights * self._diagonal, parameters, len(weights) - kept, 1.0, kept, 1, inertial
        )

    def uncertainty(self, state: Any) -> Vector:
        """Return the variance of the latest prediction that comes from the weights."""
        return self.optimizer.variance(state, self._rows())

    def widen(self, state: Any, directions: Vector, least_noise: float) -> Any:
        """Add uncertainty along each row of `directions`, given in the parameters' units."""
        return self.optimizer.widen(state, (directions / self._prior**2) @ self.axes.T, least_noise)

    def _rows(self) -> Vector:
        self._links.dot(self._from_links, self._to_links)
        self._to_others[:] = self._from_others
        self._columns *= self._scale
        return self._columns.T
