"""What the optimizers share: checked hyper-parameters, checked input and the object form."""

from __future__ import annotations

import abc
import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np

from dense_armor_ros._common.declare import check_fields, specs
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim._backend import NUMPY, Array, backend_of

_Self = TypeVar("_Self", bound="Optimizer")


@dataclasses.dataclass(frozen=True)
class Optimizer(abc.ABC):
    """A rule that moves the weights of a linear model.

    An optimizer is a frozen dataclass of hyper-parameters. `==` and `hash` look at nothing else.
    """

    _kept: dict[str, Any] = dataclasses.field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        """Refuse a hyper-parameter outside its range."""
        check_fields(self)

    def __copy__(self: _Self) -> _Self:
        """Copy, so that stepping one does not move the other."""
        return copy.deepcopy(self)

    @abc.abstractmethod
    def init_state(self, dim: int) -> Any:
        """Return the state before the first update of `dim` weights, as a tuple."""

    @abc.abstractmethod
    def update(self, state: Any, weights: Array, *sample: Any, **options: Any) -> tuple[Any, Array]:
        """Return the next state and weights, and change nothing."""

    @abc.abstractmethod
    def learn(self, state: Any, weights: Array, rows: Array, errors: Array) -> tuple[Any, Array]:
        """Take one pure, unchecked step on a squared loss: the call that all optimizers share.

        `rows` holds one row of features per output, and `errors` is prediction minus target.
        """

    def _arrays(self, state: Any, **named: Any) -> list[Array]:
        """Convert the arguments, `weights` first. NumPy input must be finite and fit the state."""
        hyper = (getattr(self, name) for name in specs(self))
        backend = backend_of(*named.values(), *state, *hyper)
        arrays = []
        for name, value in named.items():
            try:
                array = backend.xp.asarray(value, dtype=float)
            except (TypeError, ValueError) as error:
                raise SampleError(f"{name} must be an array of numbers: {error}") from None
            if backend is NUMPY and not np.isfinite(array).all():
                raise SampleError(f"{name} must be finite, but holds NaN or infinity")
            arrays.append(array)
        shape = arrays[0].shape
        if len(shape) != 1:
            raise SampleError(f"weights must be a vector, not of shape {shape}")
        sizes = [len(part) for part in state if np.ndim(part)]
        if sizes and sizes[0] != shape[0]:
            raise SampleError(f"weights have shape {shape}, but the state is for {sizes[0]}")
        return arrays

    def _step(self, start: Any, weights: Array, *sample: Array) -> Array:
        """Run `update` on the kept state, and keep the result if it is finite."""
        with np.errstate(all="ignore"):
            state, moved = self.update(self._kept.get("state") or start(), weights, *sample)
        if self._kept.get("dim", len(moved)) != len(moved):
            raise SampleError(f"weights have shape {moved.shape}, after {self._kept['dim']} before")
        if not all(np.isfinite(part).all() for part in (moved, *state)):
            raise SampleError("this step gives weights or a state that are not finite")
        self._kept.update(state=state, dim=len(moved))
        return moved


class GradientOptimizer(Optimizer):
    """An optimizer that needs only the gradient. A subclass writes `init_state` and `rule`."""

    @abc.abstractmethod
    def rule(self, state: Any, weights: Array, gradient: Array) -> tuple[Any, Array]:
        """Do the arithmetic of `update`, without its checks."""

    def update(self, state: Any, weights: Array, gradient: Array) -> tuple[Any, Array]:
        """Return the next state and weights. Runs under `jax.jit`, `vmap` and `lax.scan`."""
        weights, gradient = self._arrays(state, weights=weights, gradient=gradient)
        if gradient.shape != weights.shape:
            raise SampleError(f"gradient has shape {gradient.shape}, but weights {weights.shape}")
        return self.rule(state, weights, gradient)

    def step(self, weights: Array, gradient: Array) -> Array:
        """Return the next weights, and keep the state in this object."""
        return self._step(lambda: self.init_state(np.size(weights)), weights, gradient)

    def learn(self, state: Any, weights: Array, rows: Array, errors: Array) -> tuple[Any, Array]:
        """Step along the gradient of the summed squared errors."""
        return self.rule(state, weights, (errors + errors).dot(rows))


class ElementwiseOptimizer(GradientOptimizer):
    """An optimizer that treats each weight alone. A subclass writes `start` and `rule`.

    The rule uses operators only, so it serves JAX arrays, NumPy arrays and single floats.
    """

    @abc.abstractmethod
    def start(self, zero: Array) -> Any:
        """Build the first state from a zero of the weights' shape."""

    def init_state(self, dim: int) -> Any:
        """Return the state before the first update of `dim` weights."""
        return self.start(np.zeros(dim))
