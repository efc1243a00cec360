"""Decide which snapshot is served.

The Kalman filter always runs: contact, load and uncertainty come from it. With `rls` its estimate
also gives the predictions. Any other optimizer learns its own from the same blocks. With learning
off the snapshot stays as it is, and takes over only the jumps of the load.
"""

from __future__ import annotations

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._forces.payload import Payload
from dense_armor_ros.arm._forces.tracker import LearnedBlock, Tracker
from dense_armor_ros.arm._model.descent import Descent, whitened_axes
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.snapshot import Snapshot
from dense_armor_ros.optim import GradientOptimizer, Optimizer

_HANDOVER_TIME = 1.0  # s over which a new optimizer's prediction takes over from the old one's


class ServedModel:
    """Keeps the snapshot with its payload, and the gradient optimizer if there is one."""

    def __init__(self, model: Model) -> None:
        """Serve a model with `rls`."""
        self.learning = True
        self.descent: Descent | None = None
        self._handover: Vector | None = None
        self._axes: Vector | None = None
        self.snapshot = Snapshot(model, model.kalman.mean)
        self.payload = Payload.of(model.load)

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer that gives the predictions."""
        return self.descent.optimizer if self.descent else self.snapshot.model.rls

    def start(self, model: Model, descent: Descent | None) -> None:
        """Serve an unrelated model. Without its `descent`, the present optimizer starts from it."""
        before = self.snapshot.model.regressor.nominal_error
        self._handover = None
        if not np.array_equal(before, model.regressor.nominal_error):
            self._axes = None
        self.snapshot = Snapshot(model, model.kalman.mean)
        self.descent = descent or (self.descent and self.new_descent(self.descent.optimizer))
        self.serve(model)

    def serve(self, model: Model) -> None:
        """Serve a later state of the same model."""
        parameters = model.kalman.mean
        if self.descent:
            own = self.descent.parameters
            parameters = np.concatenate((own, parameters[len(own) :]))
        if self._handover is not None:
            parameters = parameters + self._handover
        self.snapshot = Snapshot(model, parameters)
        self.payload = Payload.of(model.load)

    def follow(self, before: Model, tracker: Tracker, learned: list[LearnedBlock]) -> None:
        """Catch up with the tracker, whose model was `before` until it learned those blocks."""
        model = tracker.model
        if self.learning and model is not self.snapshot.model:
            for each in learned:
                if self._handover is not None:
                    self._handover = self._handover * math.exp(
                        -each.block.duration / _HANDOVER_TIME
                    )
                if self.descent:
                    self.descent.learn(each.block, model.kalman.mean)
            self.serve(model)
        elif not self.learning and tracker.seconds_to_weigh:
            change = (model.kalman.mean - before.kalman.mean)[model.regressor.blocks["load"]]
            self.serve(self.snapshot.model.with_load_moved(change))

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
        self.serve(model)
        if not np.array_equal(served, self.snapshot.parameters):
            self._handover = served - self.snapshot.parameters
            self.serve(model)

    def new_descent(self, optimizer: GradientOptimizer) -> Descent:
        """Start a gradient optimizer from the served parameters. The first one takes 50 ms."""
        regressor = self.snapshot.model.regressor
        if self._axes is None:
            self._axes = whitened_axes(regressor)
        return Descent(optimizer, self._axes, regressor.nominal_error, self.snapshot.parameters)
