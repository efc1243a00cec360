"""What a sample reads: one model, frozen, and the weights of its predictions. Compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros.arm._model.model import UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._model.noise import PREDICTION


class Snapshot:
    """Predictions, their standard deviation, the payload and checkpoints all come from this.

    Attributes:
        parameters: The corrections to the URDF: the model's own, or a gradient optimizer's.
    """

    def __init__(self, model: Model, parameters: Vector) -> None:
        """Derive what all samples share."""
        self.model = model
        self.parameters = parameters
        self._writer = model.regressor.writer
        self._with_urdf = model.regressor.of_urdf + parameters
        self._filter_weights = model.filter_weights(parameters)
        self._mean = model.kalman.mean
        self._trusted = model.trusted_mix

    def predict(self, motion: Motion) -> Prediction:
        """Return the torque for a state of motion."""
        sample = self._writer.write(motion)
        self._writer.through_gears(sample, self._mean)
        torque = self._with_urdf.dot(sample.rows, sample.torque)
        excess = acceleration_extrapolation(motion, self._filter_weights, self._trusted)
        if excess is not None:
            torque -= sample.inertia.dot(excess)
        return sample

    def variance(self, sample: Prediction) -> Vector:
        """Return each joint's expected squared residual: noise, and the parameters' errors."""
        kalman = self.model.kalman
        variance = self.model.noise.of(sample, PREDICTION)
        variance += UNCERTAINTY_FACTOR * kalman.variances(sample.rows.T)
        if self.parameters is not kalman.mean:
            variance += np.square((self.parameters - kalman.mean).dot(sample.rows))
        return variance


def acceleration_extrapolation(motion: Motion, weights: Vector, trusted: float) -> Vector | None:
    """Return the part of the filters' correction that is beyond the range seen in training.

    Smooth work teaches a slow mix of filters, which would lag in a brisk move.
    """
    accelerations = motion.typed_accelerations
    squares = 0.0
    for j in range(accelerations.shape[1]):
        correction = 0.0
        for row in range(len(weights)):
            correction += weights[row] * accelerations[row, j]
        squares += correction * correction
    if squares <= trusted * trusted:
        return None
    return (1.0 - trusted / math.sqrt(squares)) * np.dot(weights, motion.accelerations)
