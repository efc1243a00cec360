"""The learned correction, and the optimizer that moves it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._basis import Basis
from dense_armor_ros.arm._features import Features
from dense_armor_ros.arm._methods import GradientMethod, LeastSquaresMethod
from dense_armor_ros.optim import Optimizer, RecursiveLeastSquares


class Fit(NamedTuple):
    """Everything learned: `parameters = anchor + weights @ axes`. Never changed in place.

    The anchor holds what earlier optimizers learned, so each new one starts from zero weights.
    """

    anchor: Vector
    weights: Vector
    state: Any


class Estimator:
    """A linear model on the features.

    Attributes:
        parameters: The correction to the URDF, in physical units.
    """

    def __init__(self, features: Features, basis: Basis, optimizer: Optimizer) -> None:
        """Start from no correction."""
        self._features, self.basis = features, basis
        self.start(optimizer, np.zeros(len(features.prior)))

    def start(self, optimizer: Optimizer, parameters: Vector) -> None:
        """Go on from `parameters` with an optimizer that has seen nothing."""
        self._least_squares = isinstance(optimizer, RecursiveLeastSquares)
        family: Any = LeastSquaresMethod if self._least_squares else GradientMethod
        self.method = method = family(optimizer, self._features, self.basis)
        self.restore(Fit(parameters, np.zeros(len(method.axes)), method.first_state()))

    def swap(self, optimizer: Optimizer) -> None:
        """Change the optimizer or its hyper-parameters, and no prediction."""
        if self._least_squares and isinstance(optimizer, RecursiveLeastSquares):
            self.method.optimizer = optimizer  # the covariance is knowledge too
        elif optimizer != self.method.optimizer:
            self.start(optimizer, self.parameters)

    @property
    def fit(self) -> Fit:
        """What has been learned so far."""
        return Fit(self._anchor, self._weights, self._state)

    def restore(self, fit: Fit) -> None:
        """Return to a `fit` of the present optimizer."""
        self._anchor, self._weights, self._state = fit
        self.parameters = self.method.parameters(fit.anchor, fit.weights)

    def uncertainty(self) -> Any:
        """Return the latest prediction's variance from the weights, in squared nominal errors."""
        return self.method.uncertainty(self._state)

    def learn(self, errors: Vector, step: float) -> None:
        """Learn from the latest sample's errors, `step` seconds after the sample before."""
        self._state, weights = self.method.learn(self._state, self._weights, errors, step)
        if weights is not self._weights:
            self._weights = weights
            self.parameters = self.method.parameters(self._anchor, weights)

    def shift(self, change: Vector) -> None:
        """Add a change that was found by other means."""
        self.restore(self.fit._replace(anchor=self._anchor + change))

    def widen(self, directions: Vector, least_noise: float = 0.0) -> None:
        """Widen the prior, if there is one, by each row of `directions`, and raise the noise."""
        self._state = self.method.widen(self._state, directions, least_noise)

    def reopen(self, directions: Vector) -> None:
        """Become as ready to learn as at the start: widen the prior, or take large steps again."""
        if self._least_squares:
            self.widen(directions)
        else:
            self.start(self.method.optimizer, self.parameters)
