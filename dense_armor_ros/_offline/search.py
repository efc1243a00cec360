"""Try many hyper-parameters at once: `jax.vmap` over the settings, `jax.lax.scan` over time."""

from __future__ import annotations

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from dense_armor_ros._declare import Spec, specs
from dense_armor_ros._offline.training_set import Lessons
from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._descent import gradient_factor
from dense_armor_ros.optim import ElementwiseOptimizer, Optimizer, RecursiveLeastSquares

_DECADES = 1.3  # each way from the present value
_TOGETHER = 8  # settings with a matrix for a state that fit in the processor's cache


def rank(optimizer: Optimizer, lessons: Lessons, trials: int) -> list[Optimizer]:
    """Draw settings around the optimizer's own, and return those that stay finite, best first."""
    rng = np.random.default_rng(0)
    drawn = {
        name: _draw(spec, getattr(optimizer, name), trials, rng)
        for name, spec in specs(optimizer).items()
        if getattr(optimizer, name)  # what is switched off stays off
    }
    weights = _learn_all(optimizer, drawn, lessons)
    rows = lessons.test_rows.reshape(-1, weights.shape[1])
    targets = lessons.test_targets.ravel()
    errors = np.array([np.mean((rows @ each - targets) ** 2) for each in weights])
    return [
        dataclasses.replace(optimizer, **{name: values[i] for name, values in drawn.items()})
        for i in np.argsort(errors)
        if np.isfinite(errors[i])
    ]


def _draw(spec: Spec, value: float, count: int, rng: np.random.Generator) -> Vector:
    """Draw evenly in the logarithm of the distance to the bound that matters, to two digits."""
    decay = 1 in (spec.below, spec.at_most)
    bound = 1.0 if decay else spec.above or 0.0
    most = 0.9 if decay else spec.at_most or np.inf
    distances = (abs(value - bound) or 1e-3) * 10 ** rng.uniform(-_DECADES, _DECADES, count)
    rounded = np.array([float(f"{min(distance, most):.2g}") for distance in distances])
    return np.array([float(f"{x:.12g}") for x in (bound - rounded if decay else bound + rounded)])


def _learn_all(optimizer: Optimizer, drawn: dict[str, Vector], lessons: Lessons) -> Vector:
    """Return the weights that each setting ends with."""
    _, outputs, dim = lessons.rows.shape
    least_squares = isinstance(optimizer, RecursiveLeastSquares)

    def learn(values: dict[str, Any], stream: tuple[Any, ...]) -> Any:
        trial: Any = dataclasses.replace(optimizer, **values)

        def step(carry: Any, lesson: Any) -> Any:
            (state, weights), (rows, target, share) = carry, lesson
            errors = rows @ weights - target
            if least_squares:
                return trial.learn(state, weights, rows, errors, share), None
            half = errors @ rows
            factor = gradient_factor(half @ half, errors @ errors, dim / outputs)
            return trial.rule(state, weights, factor * half), None

        state = trial.init_state(dim, outputs) if least_squares else trial.init_state(dim)
        return jax.lax.scan(step, (state, jnp.zeros(dim)), stream)[0][1]

    trials = len(next(iter(drawn.values())))
    size = trials if isinstance(optimizer, ElementwiseOptimizer) else _TOGETHER
    learn_batch, stream = jax.jit(jax.vmap(learn, (0, None))), jax.device_put(lessons[:3])
    batches = np.resize(np.arange(trials), (-(-trials // size), size))
    found = [learn_batch({n: v[batch] for n, v in drawn.items()}, stream) for batch in batches]
    return np.concatenate(found, dtype=float)[:trials]
