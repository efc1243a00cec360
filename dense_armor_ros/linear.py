"""Linear regression on dicts, one sample at a time, with any optimizer."""

from __future__ import annotations

import math
import struct
import warnings
from collections.abc import Hashable, Iterable, Mapping
from math import ldexp  # ldexp(v, 0) is float(v), except that it refuses text
from operator import itemgetter
from typing import Any, NoReturn

import numpy as np
from scipy.linalg.blas import ddot, dscal

from dense_armor_ros._common.declare import Spec
from dense_armor_ros.errors import SampleError, SettingError
from dense_armor_ros.optim import ElementwiseOptimizer, GradientOptimizer, Optimizer

__all__ = ["LinearRegression"]

_Features = Mapping[Any, float]
_FEW = 6  # up to this many features, plain floats are faster than NumPy
_ASTRAY = 1e4  # times the target: an error that no model makes unless it diverges
_BAD_INPUT = (LookupError, TypeError, OverflowError, struct.error)


class LinearRegression:
    """Minimize `(prediction - y)² + l2 / 2 * |w|²` online.

    The optimizer's rule is applied exactly, even where its step is too large for a feature. If the
    error then outgrows the targets, `learn_one` gives a `RuntimeWarning` that names the feature.

    Args:
        optimizer: Moves the weights. Only its pure form is used, so models can share one.
        l2: Weight decay, which leaves the intercept alone.
        intercept: Whether to learn one more weight, on a constant 1.
        feature_keys: The features to use; others are ignored. By default, those of the first
            sample learned, which every later sample must have, and no others.

    >>> from dense_armor_ros.optim import SGD
    >>> model = LinearRegression(SGD(lr=0.1))
    >>> for x in [0.0, 1.0, 2.0] * 100:
    ...     model.learn_one({"x": x}, 3.0 * x + 1.0)
    >>> round(model.predict_one({"x": 10.0}), 3)
    31.0
    """

    def __init__(
        self,
        optimizer: Optimizer,
        l2: float = 0.0,
        intercept: bool = True,
        feature_keys: Iterable[Hashable] | None = None,
    ) -> None:
        """Start with all weights at zero."""
        if not isinstance(optimizer, Optimizer):
            raise SettingError(f"optimizer must be one such as SGD(lr=0.1), not {optimizer!r}")
        self._l2 = Spec(0.0, "Weight decay.", at_least=0).check("l2", l2)
        if self._l2 and not isinstance(optimizer, GradientOptimizer):
            raise SettingError("l2 needs a gradient optimizer; for least squares, lower `prior`")
        if isinstance(feature_keys, str):
            raise SettingError(f"feature_keys must be a list, such as [{feature_keys!r}]")
        self._optimizer = optimizer
        self._constant = 1.0 if intercept else 0.0
        self._open = feature_keys is None
        self._fit = None if feature_keys is None else self._new_fit(feature_keys)

    @property
    def weights(self) -> dict[Hashable, float]:
        """The weight of each feature."""
        fit = self._fit
        return dict(zip(fit.keys, map(float, fit.weights), strict=False)) if fit else {}

    @property
    def intercept(self) -> float:
        """The weight of the constant."""
        return float(self._fit.weights[-1]) if self._fit and self._constant else 0.0

    def predict_one(self, x: _Features) -> float:
        """Return the prediction for the features `x`."""
        fit = self._fit or self._new_fit(_mapping(x))
        try:
            prediction = fit.predict(x)
        except _BAD_INPUT:
            prediction = math.nan
        if not math.isfinite(prediction) or (self._open and len(x) != len(fit.keys)):
            self._refuse(fit, x, 0.0)
        return prediction

    def learn_one(self, x: _Features, y: float) -> None:
        """Take one step toward the target `y`. A bad sample raises and changes nothing."""
        fit = self._fit or self._new_fit(_mapping(x))
        try:
            learned = not (self._open and len(x) != len(fit.keys)) and fit.learn(x, y)
        except _BAD_INPUT:
            learned = False
        if not learned:
            self._refuse(fit, x, y)
        self._fit = fit

    def _new_fit(self, features: Iterable[Hashable]) -> _FloatFit | _ArrayFit:
        keys = list(features)
        if len(set(keys)) != len(keys):
            raise SettingError(f"feature_keys names a feature twice: {keys}")
        if not keys and not self._constant:
            raise SettingError("a model without an intercept needs at least one feature")
        if isinstance(self._optimizer, ElementwiseOptimizer) and len(keys) <= _FEW:
            return _FloatFit(self._optimizer, keys, self._constant, self._l2)
        return _ArrayFit(self._optimizer, keys, self._constant, self._l2)

    def _refuse(self, fit: _FloatFit | _ArrayFit, x: _Features, y: float) -> NoReturn:
        """Find out, off the fast path, what was wrong with a sample."""
        x = _mapping(x)
        if missing := [key for key in fit.keys if key not in x]:
            raise SampleError(f"missing features {missing}; the sample has {list(x)}")
        if self._open and (new := [key for key in x if key not in fit.keys]):
            raise SampleError(f"new features {new}; pass feature_keys to choose which to use")
        for name, value in [*((f"feature {key!r}", x[key]) for key in fit.keys), ("y", y)]:
            if not hasattr(value, "__float__") or np.ndim(value) or not abs(value) < math.inf:
                raise SampleError(f"{name} must be a finite number, not {value!r}")
        raise SampleError("the model overflows on this sample: scale it, or lower the step size")


def _mapping(x: _Features) -> _Features:
    if not isinstance(x, Mapping):
        raise SampleError(f"x must be a dict of features, not {type(x).__name__}")
    return x


class _Fit:
    """Warns of divergence. A subclass calls `_look_into` for an error above `_alarm`."""

    keys: list[Hashable]
    _alarm = 0.0

    def _look_into(self, error: float, x: _Features, y: float) -> None:
        self._alarm = max(self._alarm, _ASTRAY * abs(float(y)))
        if abs(error) > self._alarm:
            sizes = {f"feature {key!r}, at {float(x[key]):.3g}": abs(x[key]) for key in self.keys}
            cause = max(sizes, key=sizes.__getitem__, default="the intercept")
            warnings.warn(
                f"the model diverges: it is off by {abs(error):.3g} on a target of {float(y):.3g}. "
                f"Its step is too large for {cause}: scale the features, or lower the step size",
                RuntimeWarning,
                stacklevel=4,
            )
            self._alarm = _ASTRAY * abs(error)


class _FloatFit(_Fit):
    """A few weights as plain floats, each with an optimizer state of its own."""

    def __init__(
        self, optimizer: ElementwiseOptimizer, keys: list[Hashable], constant: float, l2: float
    ) -> None:
        self.keys = keys
        self.weights = [0.0] * (len(keys) + 1)
        self._states = [optimizer.start(0.0)] * len(self.weights)
        self._rule = optimizer.rule
        self._constant = constant
        self._l2 = l2

    def predict(self, x: _Features) -> float:
        weights = self.weights
        total = weights[-1]
        for i, key in enumerate(self.keys):
            total += weights[i] * ldexp(x[key], 0)
        return total

    def learn(self, x: _Features, y: float) -> bool:
        error = self.predict(x) - ldexp(y, 0)
        slope = 2.0 * error
        rule = self._rule
        l2 = self._l2
        states = self._states.copy()
        weights = self.weights.copy()
        states[-1], weights[-1] = rule(states[-1], weights[-1], slope * self._constant)
        size = slope * slope + weights[-1]
        for i, key in enumerate(self.keys):
            gradient = slope * ldexp(x[key], 0) + l2 * weights[i]
            states[i], weights[i] = rule(states[i], weights[i], gradient)
            size += gradient * gradient + weights[i]
        if not math.isfinite(size):
            return False
        if abs(error) > self._alarm:
            self._look_into(error, x, y)
        self._states = states
        self.weights = weights
        return True


class _ArrayFit(_Fit):
    """Any number of weights, as one array."""

    def __init__(
        self, optimizer: Optimizer, keys: list[Hashable], constant: float, l2: float
    ) -> None:
        self.keys = keys
        self._row = row = np.ones(len(keys) + bool(constant))
        self.weights = np.zeros(len(row))
        self._optimizer = optimizer
        self._state = optimizer.init_state(len(row))
        self._rule = optimizer.rule if isinstance(optimizer, GradientOptimizer) else None
        self._decay = l2 * (np.arange(len(row)) < len(keys)) if l2 else None
        self._format = f"{len(keys)}d"
        self._values = itemgetter(*keys) if len(keys) > 1 else self._few_values

    def _few_values(self, x: _Features) -> list[float]:
        return [x[key] for key in self.keys]

    def predict(self, x: _Features) -> float:
        struct.pack_into(self._format, self._row, 0, *self._values(x))  # type: ignore[arg-type]
        return float(ddot(self._row, self.weights))

    def learn(self, x: _Features, y: float) -> bool:
        error = self.predict(x) - ldexp(y, 0)
        row = self._row
        if not math.isfinite(4.0 * error * error * ddot(row, row)):
            return False
        if self._rule:
            gradient = dscal(2.0 * error, row.copy())
            if self._decay is not None:
                gradient += self._decay * self.weights
            state, weights = self._rule(self._state, self.weights, gradient)
        else:
            sample = row[None], np.array([error])
            state, weights = self._optimizer.learn(self._state, self.weights, *sample)
        if not math.isfinite(ddot(weights, weights)):
            return False
        if abs(error) > self._alarm:
            self._look_into(error, x, y)
        self._state = state
        self.weights = weights
        return True
