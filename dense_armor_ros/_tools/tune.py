"""Rank many hyper-parameters by running the arm's own learning steps on a training set.

`rls` is the Kalman filter, one setting at a time. Gradient optimizers run many at once, with
`jax.vmap` over the settings and `jax.lax.scan` over time.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import Spec, specs
from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm._internal import TICK, Block, Estimator, Model, gradient, tick_rows
from dense_armor_ros.errors import RecordingError
from dense_armor_ros.optim import ElementwiseOptimizer, Optimizer, RecursiveLeastSquares

_DECADES = 1.3  # each way from the present value
_TOGETHER = 8  # settings with a matrix for a state that fit in the processor's cache


class TrainingBlock(NamedTuple):
    """A block and its weight in learning.

    Attributes:
        load_change, load_variance: What a jump or an announcement added to the load just before.
        estimate: The Kalman filter's parameters after the block.
    """

    block: Block
    weight: float
    load_change: Vector
    load_variance: Vector
    estimate: Vector


class TrainingSet(NamedTuple):
    """The blocks before the split; rows and targets after it; and the estimator of that replay."""

    blocks: list[TrainingBlock]
    test_rows: Vector
    test_targets: Vector
    estimator: Estimator


def training_set(settings: Settings, messages: Sequence[Message], split: float) -> TrainingSet:
    """Replay once. About 50 samples a second are kept to test on."""
    pipeline = Pipeline(settings)
    tested_at = -math.inf
    test: list[tuple[Vector, Vector]] = []
    blocks: list[TrainingBlock] = []
    last = pipeline.estimator.model
    seen = None
    for step in play(pipeline, messages, split):
        estimator = pipeline.estimator
        if estimator.model.regressor is not last.regressor:  # the learner has started afresh
            last = estimator.model
            blocks = []
            test = []
        load = estimator.model.regressor.blocks["load"]
        if estimator.learned_blocks is not seen:
            seen = estimator.learned_blocks
            for block, weight, before, after in seen:
                change = (before.kalman.mean - last.kalman.mean)[load]
                added = (before.kalman.covariance.diagonal() - last.kalman.covariance.diagonal())[
                    load
                ]
                blocks.append(TrainingBlock(block, weight, change, abs(added), after.kalman.mean))
                last = after
        if step.urdf is not None and not step.contact and step.time >= max(split, tested_at + TICK):
            rows = estimator.latest.rows.T
            later_load = (estimator.model.kalman.mean - last.kalman.mean)[load]
            test.append((rows, step.measured - step.urdf - rows[:, load] @ later_load))
            tested_at = step.time
    if not blocks or not test:
        raise RecordingError(f"tune needs samples to learn from before {split:g} s, and more after")
    rows, targets = map(np.concatenate, zip(*test, strict=True))
    return TrainingSet(blocks, rows, targets, estimator)


def rank(
    optimizer: Optimizer,
    data: TrainingSet,
    trials: int,
    advance: Callable[[float], None] = lambda _: None,
) -> list[Optimizer]:
    """Draw settings around the optimizer's own, and return those that stay finite, best first."""
    rng = np.random.default_rng(0)
    drawn = {
        name: _draw(spec, getattr(optimizer, name), trials, rng)
        for name, spec in specs(optimizer).items()
        if getattr(optimizer, name)  # what is switched off stays off
    }
    candidates: list[Any] = [
        dataclasses.replace(optimizer, **{name: values[i] for name, values in drawn.items()})
        for i in range(trials)
    ]
    if isinstance(optimizer, RecursiveLeastSquares):
        learned = []
        for rls in candidates:
            learned.append(_filter(rls, data))
            advance(len(learned) / trials)
    else:
        learned = list(_descend(optimizer, drawn, data))
    errors = [np.mean((data.test_rows @ each - data.test_targets) ** 2) for each in learned]
    return [candidates[i] for i in np.argsort(errors) if np.isfinite(errors[i])]


def _draw(spec: Spec, value: float, count: int, rng: np.random.Generator) -> Vector:
    """Draw evenly in the logarithm of the distance to the bound that matters, to two digits."""
    decay = 1 in (spec.below, spec.at_most)
    bound = 1.0 if decay else spec.above or 0.0
    most = 0.9 if decay else spec.at_most or np.inf
    distances = (abs(value - bound) or 1e-3) * 10 ** rng.uniform(-_DECADES, _DECADES, count)
    rounded = np.array([float(f"{min(distance, most):.2g}") for distance in distances])
    return np.array([float(f"{x:.12g}") for x in (bound - rounded if decay else bound + rounded)])


def _filter(rls: RecursiveLeastSquares, data: TrainingSet) -> Vector:
    """Return the parameters that the Kalman filter ends with."""
    model = Model.of_urdf(data.estimator.model.regressor, rls)
    for block, weight, change, variance, _ in data.blocks:
        if change.any() or variance.any():
            model = model.with_load_moved(change).widened("load", variance)
        model = model.learned(block, weight)
    return model.kalman.mean


def _descend(optimizer: Optimizer, drawn: dict[str, Vector], data: TrainingSet) -> Vector:
    """Return the parameters that each setting ends with. The load is the Kalman filter's."""
    import jax

    assert data.estimator.served.descent
    axes = data.estimator.served.descent.axes
    unit = data.estimator.served.descent.unit
    ticks = [
        (rows @ axes.T, targets, each.block.motion.weight)
        for each in data.blocks
        for rows, targets in zip(
            *tick_rows(each.block, each.estimate, unit, axes.shape[1]), strict=True
        )
    ]
    most = max(len(targets) for _, targets, _ in ticks)  # a fast stream has twice the rows
    stream = (
        np.array([np.pad(rows, ((0, most - len(rows)), (0, 0))) for rows, _, _ in ticks]),
        np.array([np.pad(targets, (0, most - len(targets))) for _, targets, _ in ticks]),
        np.array([weight for _, _, weight in ticks]),
    )

    def learn(values: dict[str, Any], stream: tuple[Any, ...]) -> Any:
        trial: Any = dataclasses.replace(optimizer, **values)

        def step(carry: Any, tick: Any) -> Any:
            (state, weights) = carry
            (rows, targets, weight) = tick
            errors = rows @ weights - targets
            return trial.rule(
                state, weights, gradient(errors @ rows, errors, weight, len(unit))
            ), None

        start = trial.init_state(len(axes)), jax.numpy.zeros(len(axes))
        (_, weights), _ = jax.lax.scan(step, start, stream)
        return weights

    trials = len(next(iter(drawn.values())))
    size = trials if isinstance(optimizer, ElementwiseOptimizer) else _TOGETHER
    learn_batch = jax.jit(jax.vmap(learn, (0, None)))
    stream = jax.device_put(stream)
    batches = np.resize(np.arange(trials), (-(-trials // size), size))
    found = [learn_batch({n: v[batch] for n, v in drawn.items()}, stream) for batch in batches]
    own = np.concatenate(found, dtype=float)[:trials] @ axes
    return np.c_[own, np.tile(data.blocks[-1].estimate[axes.shape[1] :], (trials, 1))]
