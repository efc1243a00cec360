"""What a sample reads: one model, frozen, with the weights that give its predictions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector
from dense_armor_ros.arm._blocks import Prediction
from dense_armor_ros.arm._model import UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._motion import Motion
from dense_armor_ros.arm._noise import LEARNING
from dense_armor_ros.arm._payload import Payload


class Snapshot(NamedTuple):
    """Predictions, their standard deviation, the payload and checkpoints all come from this.

    Attributes:
        parameters: The corrections to the URDF: the model's own, or a gradient optimizer's.
        with_urdf, filter_weights, payload: Derived from those, once for all samples.
    """

    model: Model
    parameters: Vector
    with_urdf: Vector
    filter_weights: Vector
    payload: Payload

    @classmethod
    def of(cls, model: Model, parameters: Vector) -> Snapshot:
        """Derive the rest."""
        derived = model.regressor.of_urdf + parameters, model.filter_weights(parameters)
        return cls(model, parameters, *derived, Payload.of(model.load))

    def predict(self, motion: Motion) -> Prediction:
        """Return the torque for a state of motion."""
        rows, urdf, inertia = self.model.regressor.compute(motion)
        torque = self.with_urdf.dot(rows)
        excess = self.model.acceleration_extrapolation(self.filter_weights, motion)
        if excess is not None:
            torque -= inertia.dot(excess)
        return Prediction(torque, urdf, motion, rows, inertia)

    def variance(self, sample: Prediction) -> Vector:
        """Return each joint's expected squared residual: noise, and the parameters' errors."""
        kalman, variance = self.model.kalman, self.model.noise.of(sample, LEARNING)
        variance += UNCERTAINTY_FACTOR * kalman.variances(sample.rows.T)
        if self.parameters is not kalman.mean:
            variance += np.square((self.parameters - kalman.mean).dot(sample.rows))
        return variance
