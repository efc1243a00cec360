"""From the joints' filtered residual r to forces. A force is the one that acts on the arm.

With the tip's Jacobian J, A = (J J' + damping² I)⁻¹, and the residual's covariance S:

    wrench = -A J r,    its covariance = A J S J' A + (usual force × damping² A)²

The second part is what the damping leaves out. It is next to nothing, until the arm nears a
singular pose and cannot feel some force; then it is that force's usual size. S has the errors of
the model's parameters, the noise, and what friction may hold in a joint that stands or creeps.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros.arm._forces.joint_noise import WrenchNoise
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.equation import Equation
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise import DETECTION, WRENCH

_USUAL_FORCE = 3.0  # N for each kg of the arm: the size of a force that it cannot feel
_LEVER = 0.07  # m: most contacts are a force near the tip, so a moment counts as one on this lever
_DAMPING = 0.005  # m
_UNITS = np.repeat([1.0, _LEVER], 3)
_COLUMN_OF_UNITS = _UNITS[:, None]
_ONE = np.eye(6)
_DAMPED = _DAMPING**2 * _ONE


class Wrench(NamedTuple):
    """A force in N and a moment in Nm on the tip, and their standard deviations."""

    value: Vector
    stddev: Vector


def external_torque(model: Model, equation: Equation, tare: Block | None) -> Vector:
    """Return the torque that the surroundings exert, less what it was in the block `tare`."""
    residual = equation.residual(model.kalman.mean)
    if tare:  # by today's parameters, or what is learned meanwhile would be taken off twice
        residual -= tare.target - tare.rows.dot(model.kalman.mean)
    writer = model.regressor.writer
    return writer.behind_gears(residual, equation.rows, equation.sample, model.kalman.mean)


class TipWrench:
    """Gives the wrench by one model: in the tip's own axes, or in those of a frame."""

    def __init__(self, model: Model, tare: Block | None = None, frame: int | None = None) -> None:
        """Take the block whose residual counts as no force, if there is one."""
        self._model = model
        self._tare = tare
        self._frame = frame
        self.noise = WrenchNoise(model, DETECTION if tare else WRENCH)
        self._sample: Prediction | None = None
        self._latest = Wrench(np.zeros(6), np.zeros(6))
        self._recent: Equation | None = None
        self._mapping = self._slow_variance = np.zeros(6)

    def of(self, equation: Equation, recent: Equation) -> Wrench:
        """Return the wrench for a filtered equation.

        The Jacobian and the variance from the parameters are costly, and change slowly. So they are
        those of a `recent` equation, which can serve many samples of a fast stream.
        """
        sample = equation.sample
        if sample is self._sample:
            return self._latest
        if recent is not self._recent:
            self._recent = recent
            mapping, jacobian = self._inverse(recent.sample)
            self._mapping = _COLUMN_OF_UNITS * mapping
            self._slow_variance = _UNITS**2 * self._variance(recent, mapping, jacobian)
        torque = external_torque(self._model, equation, self._tare)
        rows = self.noise.wrench(sample, torque, self._mapping, self._slow_variance)
        self._sample = sample
        self._latest = Wrench(rows[0], rows[1])
        return self._latest

    def spread(self, variance: Vector) -> Vector:
        """Return the stddev that these variances of the joints' torques give the latest wrench."""
        return np.sqrt(np.square(self._mapping).dot(variance))

    def _inverse(self, sample: Prediction) -> tuple[Vector, Vector]:
        """Return A J, and J."""
        robot = self._model.regressor.robot
        position = sample.motion.position
        jacobian = robot.tip_jacobian(position) * _COLUMN_OF_UNITS
        if self._frame is not None:
            rotation = robot.rotation_to(self._frame, position)
            jacobian = (rotation @ jacobian.reshape(2, 3, -1)).reshape(6, -1)
        return lapack.dposv(jacobian.dot(jacobian.T) + _DAMPED, jacobian)[1], jacobian

    def _variance(self, equation: Equation, mapping: Vector, jacobian: Vector) -> Vector:
        """Return the variance from the model's parameters, and from the damping."""
        rows = equation.rows.T - self._tare.rows if self._tare else equation.rows.T
        usual_force = _USUAL_FORCE * self._model.regressor.robot.mass
        left_out = usual_force * (_ONE - mapping.dot(jacobian.T))
        activity = equation.sample.motion.activity
        of_parameters = abs(self._model.force_covariance(mapping.dot(rows), activity).diagonal())
        return of_parameters + (left_out * left_out).sum(axis=1)
