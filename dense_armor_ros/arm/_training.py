"""Keep the blocks that an estimator learns, and learn them again with other hyper-parameters.

`rls` is the Kalman filter, one setting at a time. Gradient optimizers run many at once, with
`jax.vmap` over the settings and `jax.lax.scan` over time.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._learning.steps import LearnedBlock
from dense_armor_ros.arm._model.blocks import TICK, Block
from dense_armor_ros.arm._model.descent import gradient, tick_rows
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.optim import ElementwiseOptimizer, Optimizer, RecursiveLeastSquares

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


class TrainingSet:
    """The blocks to learn from, and about 50 samples a second to test on."""

    def __init__(self, estimator: Estimator) -> None:
        """Start empty."""
        self._estimator = estimator
        self._last = estimator.model
        self._taken: list[LearnedBlock] = []
        self._blocks: list[TrainingBlock] = []
        self._test: list[tuple[Vector, Vector]] = []
        self._tested_at = -math.inf

    @property
    def is_complete(self) -> bool:
        """Whether there is something to learn from, and something to test on."""
        return bool(self._blocks and self._test)

    def is_of(self, estimator: Estimator) -> bool:
        """Tell whether an estimator goes on from these blocks, and has not started afresh."""
        return estimator.model.regressor is self._last.regressor

    def add_learned(self) -> None:
        """Take the blocks that the estimator has just learned."""
        load = self._last.regressor.blocks["load"]
        if self._estimator.learned_blocks is self._taken:  # the latest message was of no use
            return
        self._taken = self._estimator.learned_blocks
        for block, weight, before, after in self._taken:
            now, then = before.kalman, self._last.kalman
            added = abs(now.covariance.diagonal() - then.covariance.diagonal())[load]
            change = (now.mean - then.mean)[load]
            self._blocks.append(TrainingBlock(block, weight, change, added, after.kalman.mean))
            self._last = after

    def add_test(self, time: float, target: Vector) -> None:
        """Take the latest sample, with its effort less the URDF's torque."""
        if time >= self._tested_at + TICK:
            load = self._last.regressor.blocks["load"]
            rows = self._estimator.latest.rows.T
            later_load = (self._estimator.model.kalman.mean - self._last.kalman.mean)[load]
            self._test.append((rows, target - rows[:, load] @ later_load))
            self._tested_at = time

    def errors(self, parameters: Vector) -> Vector:
        """Return the mean squared error on the test samples, for each row of parameters."""
        rows, targets = map(np.concatenate, zip(*self._test, strict=True))
        return np.array([np.mean((rows @ each - targets) ** 2) for each in parameters])

    def filtered(self, rls: RecursiveLeastSquares) -> Vector:
        """Return the parameters that the Kalman filter ends with."""
        model = Model.of_urdf(self._estimator.model.regressor, rls)
        for block, weight, change, variance, _ in self._blocks:
            if change.any() or variance.any():
                model = model.with_load_moved(change).widened("load", variance)
            model = model.learned(block, weight)
        return model.kalman.mean

    def descended(self, optimizer: Optimizer, drawn: dict[str, Vector]) -> Vector:
        """Return the parameters that each setting ends with. The load is the Kalman filter's."""
        import jax

        assert self._estimator.served.descent
        axes = self._estimator.served.descent.axes
        unit = self._estimator.served.descent.unit
        ticks = [
            (rows @ axes.T, targets, each.block.motion.weight)
            for each in self._blocks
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
        return np.c_[own, np.tile(self._blocks[-1].estimate[axes.shape[1] :], (trials, 1))]
