"""Let a gradient optimizer learn the arm's parameters from the blocks that the filter accepts.

    parameters = anchor + weights @ axes,    loss = |rows @ parameters - targets|² / nominal error²

The axes are whitened (ZCA), so that one step size suits every weight. The load is left to the
Kalman filter.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._signals.filters import FILTERS
from dense_armor_ros._signals.friction import SHARP_SPEED
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._signals.motion_table import motion_table
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.optim import GradientOptimizer

_STATES = 300  # spread over the workspace, for whitening: twice the number of parameters
_WEAKEST = 8.0  # squared nominal errors: directions with less effect are not amplified in full
_STEEPEST = 4.0  # times the usual curvature, from which a step is shortened to stay stable
_DIVERGED = 4.0  # times the squared error of both the URDF and the Kalman filter
_ROUGH = 12.0  # nominal errors of correction, from which steps are made in larger units


def whitened_axes(regressor: Regressor) -> Vector:
    """Return directions, as rows, whose effects over the workspace are uncorrelated and alike."""
    robot = regressor.robot
    rng = np.random.RandomState(0)
    scale = (regressor.stddev * regressor.each("usual_share"))[: regressor.learnable]
    spread = np.outer([each.noise for each in FILTERS.values()], robot.speed_limit)
    effects = []
    for position, velocity, acceleration in robot.typical_states(_STATES):
        velocity = velocity * rng.uniform()  # arms spend much of their time going slowly
        accelerations = spread * rng.standard_normal(spread.shape)
        accelerations[0] = acceleration
        hysteresis = np.sign(velocity + SHARP_SPEED * rng.standard_normal((2, robot.size)))
        table = motion_table(position, velocity, hysteresis, accelerations)
        rows = regressor.compute(Motion(table))[0]
        effects.append(rows[: len(scale)] * scale[:, None] / regressor.nominal_error)
    stacked = np.hstack(effects)
    sizes, directions = np.linalg.eigh(stacked @ stacked.T / _STATES)
    return (directions * (sizes + _WEAKEST) ** -0.5) @ directions.T * scale


def gradient(half: Any, errors: Any, weight: Any, joints: int) -> Any:
    """Return the gradient from `errors @ rows`: twice that, or less where the features are large.

    It uses operators only, so that `torques tune` can run it under JAX.
    """
    usual = _STEEPEST * len(half) / joints * (errors @ errors)
    return half * (2.0 * weight / (1.0 + (half @ half) / (usual + 1e-30)))


def tick_rows(block: Block, reference: Vector, unit: Vector, size: int) -> tuple[Vector, Vector]:
    """Return each tick's rows and targets in `unit`, less the load that `reference` holds."""
    rows = block.sample_rows
    targets = block.sample_targets - rows[..., size:].dot(reference[size:])
    return rows[..., :size] / unit[:, None], targets / unit


class Descent:
    """Steps once a tick.

    Attributes:
        parameters: The arm's own, without the load.
        unit: The torque in which each joint's errors count.
        rollbacks: How often it has diverged, and started again from the Kalman filter's estimate.
    """

    def __init__(
        self, optimizer: GradientOptimizer, axes: Vector, unit: Vector, parameters: Vector
    ) -> None:
        """Go on from `parameters` with an optimizer that has seen nothing."""
        self.optimizer = optimizer
        self.axes = axes
        self.unit = unit
        self.rollbacks = 0
        self._start(parameters)

    def resume(self, state: Any, weights: Vector) -> None:
        """Go on from the optimizer's state and weights."""
        self.state = state
        self.weights = weights
        self.parameters = self.anchor + weights.dot(self.axes)

    def learn(self, block: Block, reference: Vector) -> None:
        """Learn from a block. `reference` is the Kalman filter's estimate."""
        size = len(self.anchor)
        rows, targets = tick_rows(block, reference, self.unit, size)
        for own, target in zip(rows, targets, strict=True):
            errors = own.dot(self.parameters) - target
            step = gradient(
                self.axes.dot(errors.dot(own)), errors, block.motion.weight, len(self.unit)
            )
            self.resume(*self.optimizer.rule(self.state, self.weights, step))

        best = rows.dot(reference[:size])
        own, theirs, urdf, correction = (
            np.vdot(each, each) / targets.size
            for each in (rows.dot(self.parameters) - targets, best - targets, targets, best)
        )
        if not own <= _DIVERGED * (max(theirs, urdf) + 1.0):
            self.rollbacks += 1
            self._start(reference)
        elif min(correction, urdf) > _ROUGH**2:  # as on an arm whose effort limits are too low
            self.axes = 2.0 * self.axes
            self.unit = 2.0 * self.unit
            self._start(self.parameters)

    def _start(self, parameters: Vector) -> None:
        self.anchor = parameters[: self.axes.shape[1]]
        self.resume(self.optimizer.init_state(len(self.axes)), np.zeros(len(self.axes)))
