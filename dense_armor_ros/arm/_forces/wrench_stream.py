"""The wrench at each sample. On a fast stream its costly parts are held for some samples.

The residual and its noise are always the latest sample's. The Jacobian is that of the latest test
for contact, and the covariance from the model's parameters is that of the tick's first sample.
Each part is worked out only if it is read, and does not depend on when it is read.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._forces.least_squares import WrenchMap
from dense_armor_ros.arm._forces.wrench import Wrench, parameter_covariance, tip_wrench, wrench_map
from dense_armor_ros.arm._model.blocks import TICK, Block
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._signals.motion import Prediction


class WrenchStream:
    """Keeps each part with the model and the tare that it is for.

    Attributes:
        sample: The latest one.
    """

    def __init__(self, sample: Prediction) -> None:
        """Start with no force at that sample."""
        self.sample = self._tick_sample = self._map_sample = sample
        self._target = np.zeros(len(sample.torque))
        self._since_tick = 0.0
        self._covariance: tuple[Model, Block | None, Vector] | None = None
        self._map: tuple[Model, Block | None, WrenchMap] | None = None
        self._wrench: tuple[Model, Block | None, Wrench] | None = None

    def take(self, sample: Prediction, target: Vector, step: float, is_tested: bool) -> None:
        """Take a sample, and its effort less the URDF's torque."""
        self.sample = sample
        self._target = target
        self._wrench = None
        self._since_tick += step
        begins_tick = not 0.0 <= self._since_tick < TICK or not sample.motion.age
        if begins_tick:
            self._tick_sample = sample
            self._since_tick = 0.0
            self._covariance = None
        if begins_tick or is_tested:
            self._map_sample = sample
            self._map = None

    def residual(self, model: Model) -> Vector:
        """Return the latest sample's effort less that model's torque."""
        return self._target - model.kalman.mean.dot(self.sample.rows)

    def wrench(self, model: Model, tare: Block | None) -> Wrench:
        """Return the latest sample's wrench on the tip, less what it was in the block `tare`."""
        held = self._wrench
        if not (held and held[0] is model and held[1] is tare):
            mapping = self._map_for(model, tare)
            wrench = tip_wrench(model, self.sample, self.residual(model), mapping, tare)
            held = self._wrench = model, tare, wrench
        return held[2]

    def with_exact_model(self, model: Model, residual: Vector) -> Wrench | None:
        """Return the wrench with a lower bound of its stddev, if that saves any work."""
        if self._covariance:
            return None
        mapping = wrench_map(model, self.sample, np.zeros((len(residual), len(residual))))
        return tip_wrench(model, self.sample, residual, mapping, None)

    def _map_for(self, model: Model, tare: Block | None) -> WrenchMap:
        held = self._map
        if not (held and held[0] is model and held[1] is tare):
            mapping = wrench_map(model, self._map_sample, self._covariance_for(model, tare))
            held = self._map = model, tare, mapping
        return held[2]

    def _covariance_for(self, model: Model, tare: Block | None) -> Vector:
        held = self._covariance
        if not (held and held[0] is model and held[1] is tare):
            covariance = parameter_covariance(model, self._tick_sample, tare)
            held = self._covariance = model, tare, covariance
        return held[2]
