"""Optimizers that learn beside the serving one, from the same blocks."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.descent import Descent
from dense_armor_ros.optim import SGD, GradientOptimizer, Optimizer
from dense_armor_ros.optim._presets import name_of

_MEMORY = 5.0  # s, as for the diagnostics' own error
_PER_SAMPLE = 4  # a sample does one job, and a further one for each so many that wait


class Shadows:
    """Scores each optimizer on a block before it learns it. The work waits for `catch_up`.

    `rls` needs no work of its own, since the Kalman filter always runs.
    """

    def __init__(self, estimator: Estimator) -> None:
        """Start with no shadow."""
        self._estimator = estimator
        self._descents: dict[str, Descent] = {}
        self._jobs: deque[tuple[str, Block, Vector, Vector]] = deque()
        self._sums: dict[str, tuple[float, float]] = {}  # of squared errors, and of their weights
        self._names: list[str] = []

    @property
    def rmse(self) -> dict[str, float]:
        """The running error in Nm of each shadow and of the serving optimizer."""
        return {name: math.sqrt(errors / count) for name, (errors, count) in self._sums.items()}

    def arrange(self, serving: Optimizer, shadows: Mapping[str, Optimizer]) -> None:
        """Set who serves and who shadows. An optimizer that changes its role keeps its state."""
        estimator = self._estimator
        while self._jobs:
            self.catch_up()
        known = [*self._descents.values(), *filter(None, [estimator.served.descent])]
        learned: dict[Optimizer, Descent] = {descent.optimizer: descent for descent in known}
        estimator.use(serving, learned.get(serving))
        self._descents = {
            name: learned.get(optimizer) or estimator.served.new_descent(optimizer)
            for name, optimizer in shadows.items()
            if isinstance(optimizer, GradientOptimizer) and optimizer != serving
        }
        self._names = [*shadows, name_of(type(serving))] if shadows else []
        self._sums = {name: sums for name, sums in self._sums.items() if name in self._names}

    def prepare(self) -> None:
        """Do now what makes the first change to a gradient optimizer slow."""
        self._estimator.served.new_descent(SGD())

    def catch_up(self) -> None:
        """Do a little of the waiting work. Call it once a sample has been answered."""
        if not self._jobs:
            return
        for _ in range(math.ceil(len(self._jobs) / _PER_SAMPLE)):
            name, block, before, after = self._jobs.popleft()
            descent = self._descents[name]
            self._score(name, block, np.r_[descent.parameters, before[len(descent.parameters) :]])
            descent.learn(block, after)

    def queue(self) -> None:
        """Take the blocks that the estimator has just learned."""
        for block, _, before, after in self._estimator.learned_blocks if self._names else ():
            if self._estimator.served.descent:
                self._score(self._names[-1], block, self._estimator.served.before_learning)
            if "rls" in self._names:
                self._score("rls", block, before.kalman.mean)
            means = before.kalman.mean, after.kalman.mean
            self._jobs.extend((name, block, *means) for name in self._descents)

    def _score(self, name: str, block: Block, parameters: Vector) -> None:
        errors = block.sample_targets - block.sample_rows.dot(parameters)
        seconds = block.duration
        square = float(np.vdot(errors, errors)) / errors.size
        keep = math.exp(-seconds / _MEMORY)
        (total, count) = self._sums.get(name, (0.0, 0.0))
        self._sums[name] = keep * total + seconds * square, keep * count + seconds
