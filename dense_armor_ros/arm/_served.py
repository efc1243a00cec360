"""Decide which models the outputs are made from.

The Kalman filter always runs: contact, load and uncertainty come from it. With `rls` its latest
estimate also gives the predictions. Any other optimizer learns its own from the same blocks. With
learning off, what is served stays as it is, and takes over only the changes of the load.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._learning.history import Saved
from dense_armor_ros.arm._learning.steps import LearnedBlock, Learning
from dense_armor_ros.arm._model.descent import Descent, whitened_axes
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.snapshot import Snapshot
from dense_armor_ros.optim import GradientOptimizer, Optimizer

_HANDOVER_TIME = 1.0  # s over which a new optimizer's prediction takes over from the old one's


class ServedModel:
    """Keeps what the outputs are made from.

    Attributes:
        snapshot, descent: For the predictions; the gradient optimizer, if there is one.
        before_learning: The parameters that were served until that optimizer last learned.
        trusted: For the wrench and the payload.
    """

    def __init__(self, model: Model) -> None:
        """Serve a model with `rls`."""
        self.learning = True
        self.descent: Descent | None = None
        self.snapshot = Snapshot(model, model.kalman.mean)
        self.before_learning = self.snapshot.parameters
        self.trusted = model
        self._tool_changes = np.zeros(10)
        self._handover: Vector | None = None
        self._axes: Vector | None = None

    @property
    def models(self) -> Saved:
        """The models that are served, to go on learning from."""
        return Saved(self.trusted, self.snapshot.model)

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer that gives the predictions."""
        return self.descent.optimizer if self.descent else self.snapshot.model.rls

    @property
    def rollbacks(self) -> int:
        """How often the gradient optimizer has diverged."""
        return self.descent.rollbacks if self.descent else 0

    def start(self, models: Saved, descent: Descent | None) -> None:
        """Serve unrelated models. Without a `descent`, the present optimizer starts from them."""
        model = models.latest
        before = self.snapshot.model.regressor.nominal_error
        if not np.array_equal(before, model.regressor.nominal_error):
            self._axes = None
        self._handover = None
        self.snapshot = Snapshot(model, model.kalman.mean)
        self.descent = descent or (self.descent and self.new_descent(self.descent.optimizer))
        self.trusted = models.trusted
        self._serve(model)

    def change(self, change: Callable[[Model], Model]) -> None:
        """Make a change to what is served, whether learning is on or not."""
        changed = {model: change(model) for model in dict.fromkeys(self.models)}
        self.trusted = changed[self.trusted]
        self._serve(changed[self.snapshot.model])

    def follow(self, state: Learning, learned: LearnedBlock | None = None) -> None:
        """Catch up with the learning of blocks, which may just have learned one."""
        models = state.history
        to_tool = state.load.tool_changes - self._tool_changes
        self._tool_changes = state.load.tool_changes
        if not self.learning:
            to_part = models.trusted.part - self.trusted.part
            if to_part.any() or to_tool.any():
                self.change(lambda model: model.with_load_moved(to_tool).with_part_moved(to_part))
            return
        if learned and self._handover is not None:
            self._handover = self._handover * math.exp(-learned.block.duration / _HANDOVER_TIME)
        if learned and self.descent:
            self.before_learning = self.snapshot.parameters
            self.descent.learn(learned.block, models.latest.kalman.mean)
        self.trusted = models.trusted
        if models.latest is not self.snapshot.model:
            self._serve(models.latest)

    def use(self, optimizer: Optimizer, descent: Descent | None) -> None:
        """Change the optimizer, or go over to one that has been learning, with no jump."""
        if optimizer == self.optimizer:
            return
        model = self.snapshot.model
        served = self.snapshot.parameters
        if isinstance(optimizer, GradientOptimizer) and not descent:
            descent = self.new_descent(optimizer)
        self.descent = descent
        self._handover = None
        self._serve(model)
        if not np.array_equal(served, self.snapshot.parameters):
            self._handover = served - self.snapshot.parameters
            self._serve(model)

    def new_descent(self, optimizer: GradientOptimizer) -> Descent:
        """Start a gradient optimizer from the served parameters. The first one takes 50 ms."""
        regressor = self.snapshot.model.regressor
        if self._axes is None:
            self._axes = whitened_axes(regressor)
        return Descent(optimizer, self._axes, regressor.nominal_error, self.snapshot.parameters)

    def _serve(self, model: Model) -> None:
        parameters = model.kalman.mean
        if self.descent:
            own = self.descent.parameters
            parameters = np.concatenate((own, parameters[len(own) :]))
        if self._handover is not None:
            parameters = parameters + self._handover
        self.snapshot = Snapshot(model, parameters)
