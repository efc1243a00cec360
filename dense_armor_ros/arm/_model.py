"""All that has been learned about the arm, as a value that never changes.

    measured = URDF's torque + parameters @ rows + noise

`Model.learned` takes one step of the Kalman filter and of the noise, and returns a new model.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dense_armor_ros._blas import Vector, dot
from dense_armor_ros._friction import COULOMB, SOFT_SPEED, Stiction
from dense_armor_ros.arm._blocks import Block
from dense_armor_ros.arm._filters import picking
from dense_armor_ros.arm._kalman import Estimate
from dense_armor_ros.arm._motion import MOVING_SPEED, Motion
from dense_armor_ros.arm._noise import Noise
from dense_armor_ros.arm._prior import Prior, prior
from dense_armor_ros.arm._regressor import Regressor
from dense_armor_ros.optim import RecursiveLeastSquares

CORRELATION_TIME = 0.03  # s within which errors are alike, so that more samples tell no more
UNCERTAINTY_FACTOR = 4.0  # on the filter's variance: its errors last long, which it does not assume
FIRST_MOTION = 3.0  # s of motion in which the scale of the arm's errors is still being found
_FIRST_NOISE = 0.1  # of the URDF's error: the least noise meanwhile, lest early data count too much
_VIBRATION = 8.0  # times the noise's variance, for a sample's departure from the mean of its tick
_MIX_MEMORY = 30.0  # s of motion for which the range of the filters' mix is kept: a few cycles
_FALLBACK_FILTER = picking("12 ms twice")  # beyond that range: it lags little, and does not spike
_TARE_AFTER = 12.0  # s of motion, by when the zero of the load has settled
_USUAL_TORQUE_MEMORY = 60.0  # s: a few cycles


@dataclass(frozen=True, eq=False)
class Model:
    """The Kalman filter's estimate and its noise, set by the hyper-parameters of `rls`.

    Attributes:
        usual_torque: Each joint's mean absolute torque, at which its friction is quoted.
        seconds, moved: Seconds of data learned; those of them in motion.
        mix_range: The most that the mix of filters has had to add to the acceleration, of late.
    """

    regressor: Regressor
    prior: Prior
    rls: RecursiveLeastSquares
    kalman: Estimate
    noise: Noise
    usual_torque: Vector
    seconds: float = 0.0
    moved: float = 0.0
    mix_range: float = 0.0

    @classmethod
    def of_urdf(cls, regressor: Regressor, rls: RecursiveLeastSquares) -> Model:
        """Return the model before any data."""
        first, unit = prior(regressor), regressor.nominal_error
        variance = (rls.prior * first.stddev) ** 2
        kalman = Estimate(np.zeros(regressor.size), np.diag(variance), variance)
        noise = Noise.first_guess(unit, regressor.robot.speed).with_floor(rls.noise * unit)
        return cls(regressor, first, rls, kalman, noise, 0.0 * unit)

    def configured(self, rls: RecursiveLeastSquares) -> Model:
        """Go on with other hyper-parameters. A new first guess at the noise replaces its floor."""
        kalman, noise = self.kalman, self.noise
        if rls.noise != self.rls.noise:
            noise = noise.with_floor(rls.noise * self.regressor.nominal_error)
        if rls.prior != self.rls.prior:
            variance = (rls.prior * self.prior.stddev) ** 2
            kalman = kalman.widened(np.maximum(variance - kalman.prior, 0.0))
            kalman = kalman._replace(prior=variance)
        return replace(self, rls=rls, kalman=kalman, noise=noise)

    @cached_property
    def load(self) -> Vector:
        """The load's mass and first moment.

        Data tells a change of load well, but its zero only weakly from the errors of the last
        links. So that zero is held once it has settled: `tare` is what it has moved by since.
        """
        blocks, mean = self.regressor.blocks, self.kalman.mean
        return mean[blocks["load"]][:4] - mean[blocks["tare"]]

    def with_load_moved(self, change: Vector) -> Model:
        """Add to the load's parameters, or to the first of them."""
        return replace(self, kalman=self.kalman.shifted(self._of_load(change)))

    def with_load_widened(self, variance: Vector) -> Model:
        """Admit that the load's parameters may have changed, with that variance."""
        return replace(self, kalman=self.kalman.widened(self._of_load(variance)))

    def friction_rows(self, speed: Vector | float) -> Vector:
        """Return the rows that give each joint's friction while it slides, at its usual torque."""
        shapes = {"viscous": speed, "coulomb_soft": np.tanh(speed / SOFT_SPEED)}
        shapes["load_friction"] = self.usual_torque
        return self.regressor.selector(**dict.fromkeys(COULOMB, 1.0) | shapes)

    @cached_property
    def stiction(self) -> Stiction:
        """The friction at a low speed, which any move shows, and the most that it may be."""
        rows = self.friction_rows(MOVING_SPEED)
        friction = np.maximum(rows.dot(self.kalman.mean), 0.0)
        return Stiction(friction, friction + self.kalman.variances(rows) ** 0.5)

    def filter_weights(self, parameters: Vector) -> Vector:
        """Return weights on the accelerations, for the learned mix less the fallback filter."""
        block = self.regressor.blocks["filter_mix"]
        mix = self.regressor.of_urdf[block] + parameters[block]
        return np.concatenate(([0.0], mix)) - _FALLBACK_FILTER

    def acceleration_extrapolation(self, filter_weights: Vector, motion: Motion) -> Vector | None:
        """Return the part of the mix's correction that is beyond the range seen in training.

        Smooth work teaches a slow mix, which would lag in a brisk move.
        """
        correction = filter_weights.dot(motion.accelerations)
        size = math.sqrt(dot(correction, correction))
        if size <= self.mix_range or self.moved < FIRST_MOTION:
            return None
        return (1.0 - self.mix_range / size) * correction

    def urdf_error(self, block: Block) -> Vector:
        """Return how far each joint is from the URDF, as far as the load does not explain that."""
        target, load = block.mean_target, self.regressor.blocks["load"]
        of_load = block.mean_rows[:, load].dot(self.kalman.mean[load])
        return np.minimum(abs(target), abs(target - of_load))

    def learned(self, block: Block, weight: float) -> Model:
        """Learn from a block. `weight` is under 1 where it tells little that is new."""
        moved = self.moved + block.duration * block.last[-1].motion.moving
        kalman, noise = self._measured(block, weight, moved)
        forgotten = (1.0 - self.rls.forgetting) * weight * block.duration / CORRELATION_TIME
        kalman = kalman.drifted(forgotten * self.prior.drift**2)
        if self.moved < _TARE_AFTER <= moved:
            kalman = self._tared(kalman)

        accelerations = np.array([each.motion.accelerations for each in block.last])
        corrections = self.filter_weights(kalman.mean) @ accelerations
        kept = self.mix_range * math.exp((self.moved - moved) / _MIX_MEMORY)
        mix_range = max(kept, *(math.hypot(*each) for each in corrections.tolist()))
        seconds = self.seconds + block.duration
        rate = block.duration / min(seconds, _USUAL_TORQUE_MEMORY)
        usual = self.usual_torque + rate * (abs(block.last[0].urdf) - self.usual_torque)
        fixed = self.regressor, self.prior, self.rls
        return Model(*fixed, kalman, noise, usual, seconds, moved, mix_range)

    def _measured(self, block: Block, weight: float, moved: float) -> tuple[Estimate, Noise]:
        """Update the filter, and then the noise."""
        regressor, noise, rows, ticks = self.regressor, self.noise, block.rows, len(block.last)
        if not moved:  # until then the arm only gives way to touches, which is no friction
            static = np.r_[tuple(regressor.blocks[name] for name in ("inertial", "offset", "load"))]
            rows = rows * np.isin(np.arange(regressor.size), static)
        elif moved < FIRST_MOTION:
            noise = noise.at_least(_FIRST_NOISE * self.urdf_error(block))
        rows = rows.reshape(block.targets.size, -1)
        innovations = block.targets.ravel() - rows.dot(self.kalman.mean)
        least = (self.rls.min_noise * regressor.nominal_error) ** 2
        variance = np.maximum(noise.of_drives(block.noise_terms), least).ravel()
        shares = weight * np.minimum(block.seconds / CORRELATION_TIME, 1.0)
        shares, of_samples = shares.repeat(len(least)), innovations[: len(variance)]
        if len(rows) > len(variance):  # the ticks' means, and then the departures from those
            of_samples = of_samples + innovations[len(variance) :]
            variance, shares = np.concatenate((variance, _VIBRATION * variance)), np.tile(shares, 2)
        kalman, unsure = self.kalman.updated(rows, innovations, variance, shares, self.rls.outlier)
        unsure = abs(unsure[: len(of_samples)]).reshape(ticks, -1)
        return kalman, noise.updated(block, of_samples.reshape(ticks, -1), unsure)

    def _of_load(self, values: Vector) -> Vector:
        first = self.regressor.blocks["load"].start
        return np.pad(values, (first, self.regressor.size - first - len(values)))

    def _tared(self, kalman: Estimate) -> Estimate:
        blocks, size = self.regressor.blocks, self.regressor.size
        kalman = kalman.cloned(np.eye(4, size, blocks["load"].start), np.r_[blocks["tare"]])
        kalman.mean[blocks["tare"]] = 0.0
        return kalman
