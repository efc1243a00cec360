"""From the joints' filtered residual r to forces. A force is the one that acts on the arm.

With the tip's Jacobian J, A = (J J' + damping² I)⁻¹, and the residual's covariance S:

    wrench = -A J r,    its covariance = A J S J' A + (usual force × damping² A)²

The second part is what the damping leaves out. It is next to nothing, until the arm nears a
singular pose and cannot feel some force; then it is that force's usual size. S has the errors of
the model's parameters, the noise, and what friction may hold in a joint that stands or creeps.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from dense_armor_ros._common.blas import Vector, add_to_diagonal
from dense_armor_ros.arm._forces.wrench_noise import WrenchNoise
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.equation import Equation
from dense_armor_ros.arm._model.model import UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._model.noise import DETECTION, WRENCH

_USUAL_FORCE = 3.0  # N for each kg of the arm: the size of a force that it cannot feel
_LEVER = 0.07  # m: most contacts are a force near the tip, so a moment counts as one on this lever
_DAMPING = 0.005  # m
_UNITS = np.repeat([1.0, _LEVER], 3)
_DAMPED = _DAMPING**2 * np.eye(6)

_noise_for = functools.lru_cache(maxsize=4)(WrenchNoise)


class Wrench(NamedTuple):
    """A force in N and a moment in Nm on the tip, and their standard deviations."""

    value: Vector
    stddev: Vector


def external_torque(model: Model, equation: Equation, tare: Block | None) -> Vector:
    """Return the torque that the surroundings exert, less what it was in the block `tare`."""
    residual = equation.residual(model.kalman.mean)
    if tare:  # by today's parameters, or what is learned meanwhile would be taken off twice
        residual -= tare.target - tare.rows.dot(model.kalman.mean)
    return -residual / equation.gain


def tip_wrench(
    model: Model, equation: Equation, tare: Block | None, frame: int | None = None
) -> Wrench:
    """Return the wrench on the tip: in its own axes, or in those of a frame."""
    robot = model.regressor.robot
    position = equation.sample.motion.position
    torque = external_torque(model, equation, tare)
    rows = equation.rows.T - tare.rows if tare else equation.rows.T
    covariance = UNCERTAINTY_FACTOR * model.kalman.covariance_of(rows)
    noise = _noise_for(model, DETECTION if tare else WRENCH).of(equation.sample, torque)
    add_to_diagonal(covariance, noise)
    jacobian = robot.tip_jacobian(position) * _UNITS[:, None]
    if frame is not None:
        jacobian = (robot.rotation_to(frame, position) @ jacobian.reshape(2, 3, -1)).reshape(6, -1)
    left_out = lapack.dposv(jacobian.dot(jacobian.T) + _DAMPED, _DAMPED)[1]
    mapping = left_out.dot(jacobian) / _DAMPING**2
    variance = mapping.dot(covariance).dot(mapping.T)
    variance += (_USUAL_FORCE * robot.mass) ** 2 * left_out.dot(left_out)
    return Wrench(_UNITS * mapping.dot(torque), _UNITS * np.sqrt(abs(variance.diagonal())))
