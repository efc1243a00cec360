"""Let a gradient optimizer learn the arm's parameters from the blocks that the filter accepts."""

from __future__ import annotations

from typing import Any

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._backlog import Stages
from dense_armor_ros.arm._blas import dot
from dense_armor_ros.arm._blocks import Block
from dense_armor_ros.arm._differentiator import Motion
from dense_armor_ros.arm._prior import prior
from dense_armor_ros.arm._regressor import Regressor
from dense_armor_ros.optim import GradientOptimizer


def whitened_axes(regressor: Regressor) -> Vector:
    """Return directions, one a row, whose effects over the workspace are uncorrelated and alike.

    Along these, one step size suits every parameter. The load is left to the Kalman filter.
    """
    robot, rng = regressor.robot, np.random.RandomState(0)
    stddev = prior(regressor)[0]
    for name, share in c.USUAL_SIZE.items():
        stddev[regressor.blocks[name]] *= share
    scale = stddev[: regressor.learnable]
    spread, effects = np.outer((0.0, *c.FILTER_SPREAD), robot.speed), []
    for position, velocity, acceleration in robot.typical_states(c.STATES):
        velocity = velocity * rng.uniform()  # arms spend much of their time going slowly
        accelerations = spread * rng.standard_normal(spread.shape)
        accelerations[0] = acceleration
        sides = np.sign(velocity + c.SHARP * rng.standard_normal((2, robot.size)))
        rows = regressor.compute(Motion(position, velocity, accelerations, sides))[0]
        effects.append(rows[: len(scale)] * scale[:, None] / regressor.unit)
    stacked = np.hstack(effects)
    sizes, directions = np.linalg.eigh(stacked @ stacked.T / c.STATES)
    return (directions * (sizes + c.WHITENING) ** -0.5) @ directions.T * scale


def gradient_factor(half_squared: Any, error_squared: Any, weights_per_joint: float) -> Any:
    """Return the 2 of a squared loss, or less where large features would make any step unstable."""
    return 2.0 / (1.0 + half_squared / (c.STEEPEST * weights_per_joint * error_squared + 1e-30))


class Descent:
    """Keeps `parameters = anchor + weights @ axes`, and steps once a tick.

    Attributes:
        parameters: The arm's own, without the load.
        unit: The torque in which each joint's errors count.
        rollbacks: How often it has diverged, and started again from the Kalman filter's estimate.
    """

    def __init__(
        self, optimizer: GradientOptimizer, axes: Vector, unit: Vector, parameters: Vector
    ) -> None:
        """Go on from `parameters` with an optimizer that has seen nothing."""
        self.optimizer, self.axes, self.unit, self.rollbacks = optimizer, axes, unit, 0
        self._start(parameters)

    def resume(self, state: Any, weights: Vector) -> None:
        """Go on from the optimizer's state and weights."""
        self.state, self.weights = state, weights
        self.parameters = self.anchor + weights.dot(self.axes)

    def _in_units(self, block: Block, reference: Vector) -> tuple[Vector, Vector]:
        """Return a block's rows and targets in `unit`, less the load that `reference` holds."""
        size = len(self.anchor)
        targets = block.targets - block.rows[..., size:].dot(reference[size:])
        return block.rows[..., :size] / self.unit[:, None], targets / self.unit

    def learn(self, block: Block, reference: Vector) -> Stages:
        """Learn from a block. `reference` is the Kalman filter's estimate."""
        rows, targets = self._in_units(block, reference)
        size, ticks = len(self.anchor), len(block.last)
        per_joint, weight = len(self.axes) / len(self.unit), block.motion.novelty
        for tick in range(ticks):
            own = rows[tick::ticks].reshape(-1, size)
            errors = own.dot(self.parameters) - targets[tick::ticks].ravel()
            half = self.axes.dot(errors.dot(own))
            half *= weight * gradient_factor(dot(half, half), dot(errors, errors), per_joint)
            self.resume(*self.optimizer.rule(self.state, self.weights, half))
            yield

        best = rows.dot(reference[:size])
        own, theirs, urdf, correction = (
            np.vdot(each, each) / targets.size
            for each in (rows.dot(self.parameters) - targets, best - targets, targets, best)
        )
        if not own <= c.DIVERGED * (max(theirs, urdf) + 1.0):
            self.rollbacks += 1
            self._start(reference)
        elif min(correction, urdf) > c.ROUGH**2:  # as on an arm whose effort limits are too low
            self.axes, self.unit = 2.0 * self.axes, 2.0 * self.unit
            self._start(self.parameters)

    def _start(self, parameters: Vector) -> None:
        self.anchor = parameters[: self.axes.shape[1]]
        self.resume(self.optimizer.init_state(len(self.axes)), np.zeros(len(self.axes)))
