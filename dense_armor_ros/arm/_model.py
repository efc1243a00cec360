"""All that is learned about the arm: parameters, their covariance, and the noise."""

from __future__ import annotations

import copy
import math

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._backlog import Stages
from dense_armor_ros.arm._blas import dot
from dense_armor_ros.arm._blocks import Block
from dense_armor_ros.arm._differentiator import Motion
from dense_armor_ros.arm._kalman import KalmanFilter
from dense_armor_ros.arm._noise import Noise
from dense_armor_ros.arm._prior import prior
from dense_armor_ros.arm._regressor import COULOMB, Regressor
from dense_armor_ros.optim import RecursiveLeastSquares


class Model:
    """A Kalman filter and its noise, set by the hyper-parameters of `rls`.

    Attributes:
        seconds, moved: Seconds of data learned; those of them in motion.
        mix_range: The most that the mix of filters has had to add to the acceleration, of late.
        usual_torque: Each joint's mean absolute torque, at which its friction is quoted.
    """

    def __init__(self, regressor: Regressor, rls: RecursiveLeastSquares) -> None:
        """Start from the URDF."""
        self.regressor, self.rls = regressor, rls
        self._stddev, drift = prior(regressor)
        self._drift = drift**2
        variance = (rls.prior * self._stddev) ** 2
        self.kalman = KalmanFilter(np.zeros(regressor.size), np.diag(variance), variance)
        self.noise = Noise(regressor.unit, regressor.robot.speed)
        self.noise.guess(rls.noise)
        self.mix_range = 0.0
        self.seconds, self.usual_torque = 0.0, np.zeros(regressor.robot.size)
        self.moved, self._static = 0.0, np.zeros(regressor.size)
        for name in ("inertial", "offset", "load"):
            self._static[regressor.blocks[name]] = 1.0
        self._coulomb = regressor.selector(**dict.fromkeys(COULOMB, 1.0))
        self._loaded = regressor.selector(load_friction=1.0)

    def copy(self) -> Model:
        """Return a model that learning in this one leaves alone."""
        twin = copy.copy(self)
        twin.kalman, twin.noise = copy.deepcopy(self.kalman), copy.deepcopy(self.noise)
        return twin

    def configure(self, rls: RecursiveLeastSquares) -> None:
        """Go on with other hyper-parameters. A new first guess at the noise replaces its floor."""
        if rls.noise != self.rls.noise:
            self.noise.guess(rls.noise)
        if rls.prior != self.rls.prior:
            self.kalman.set_prior((rls.prior * self._stddev) ** 2)
        self.rls = rls

    @property
    def load(self) -> Vector:
        """The load's mass and first moment.

        Data tells a change of load well, but its zero only weakly from the errors of the last
        links. So that zero is held once it has settled: `tare` is what it has moved by since.
        """
        first, tare = self.regressor.blocks["load"].start, self.regressor.blocks["tare"]
        return self.kalman.mean[first : first + 4] - self.kalman.mean[tare]

    def coulomb(self) -> Vector:
        """Return the rows that give each joint's Coulomb friction from the parameters."""
        return self._coulomb + self.usual_torque[:, None] * self._loaded

    def friction(self, speed: Vector | float) -> Vector:
        """Return the rows that give each joint's friction at a speed well beyond `SHARP`."""
        unreached = np.tanh(speed / c.SOFT) - 1.0
        return self.coulomb() + self.regressor.selector(viscous=speed, coulomb_soft=unreached)

    def stiction(self) -> tuple[Vector, Vector]:
        """Return the friction at a low speed, which any move shows, and the most that it may be."""
        rows = self.friction(c.MOVING)
        friction = np.maximum(rows.dot(self.kalman.mean), 0.0)
        return friction, friction + self.kalman.variances(rows) ** 0.5

    def implausibility(self, rows: Vector, torque: Vector) -> float:
        """Return the chi-squared of a departure from the URDF, before any data."""
        effects = rows * self._stddev
        return float(torque @ np.linalg.solve(effects @ effects.T, torque))

    def overreach(self, mix: Vector, motion: Motion) -> Vector | None:
        """Return the acceleration that the mix of filters adds beyond its range, if any.

        Smooth work teaches a slow mix, which would lag in a brisk move.
        """
        mixed = mix.dot(motion.accelerations)
        size = math.sqrt(dot(mixed, mixed))
        if size <= self.mix_range or self.moved < c.FIRST_MOTION[1]:
            return None
        return (1.0 - self.mix_range / size) * mixed

    def urdf_error(self, block: Block) -> Vector:
        """Return how far each joint is from the URDF, as far as the load does not explain that."""
        (rows, target, _), load = block.means, self.regressor.blocks["load"]
        return np.minimum(abs(target), abs(target - rows[:, load].dot(self.kalman.mean[load])))

    def learn(self, block: Block, weight: float) -> Stages:
        """Learn from a block. `weight` is under 1 where it tells little that is new."""
        before = self.moved
        self.moved += block.duration * (block.last[-1].motion.activity > c.FIRST_MOVE)
        if 0.0 < self.moved < c.FIRST_MOTION[1]:
            self.noise.raise_to(c.ROUGHNESS * self.urdf_error(block))
        yield from self._measure(block, weight)
        yield

        forgotten = (1.0 - self.rls.forgetting) * weight * block.duration / c.CORRELATION
        self.kalman.drift(forgotten * self._drift)
        accelerations = np.array([each.motion.accelerations for each in block.last])
        mixed = self.regressor.mix(self.kalman.mean) @ accelerations
        kept = self.mix_range * math.exp((before - self.moved) / c.MIX_MEMORY)
        self.mix_range = max(kept, *(math.hypot(*each) for each in mixed.tolist()))
        if before < c.TARE <= self.moved:
            self._tare()
        self.seconds += block.duration
        rate = block.duration / min(self.seconds, c.USUAL)
        self.usual_torque = self.usual_torque + rate * (abs(block.last[0].urdf) - self.usual_torque)

    def _measure(self, block: Block, weight: float) -> Stages:
        """Update the filter, and then the noise."""
        kalman, rls, ticks = self.kalman, self.rls, len(block.last)
        # Before its first move the arm only gives way to touches, which is no friction.
        rows = block.rows if self.moved else block.rows * self._static
        rows = rows.reshape(block.targets.size, -1)
        innovations = block.targets.ravel() - rows.dot(kalman.mean)
        noise = self.noise.for_learning(block.terms)
        noise = np.maximum(noise, (rls.min_noise * self.regressor.unit) ** 2).ravel()
        shares = weight * np.minimum(block.seconds / c.CORRELATION, 1.0)
        shares, latest = shares.repeat(len(noise) // ticks), innovations[: len(noise)]
        if len(rows) > len(noise):  # with departures
            latest = latest + innovations[len(noise) :]
            noise = np.concatenate((noise, c.DEPARTURE * noise))
            shares = np.concatenate((shares, shares))
        yield
        uncertainty = yield from kalman.update(rows, innovations, noise, shares, rls.outlier)
        uncertainty = abs(uncertainty[: len(latest)])
        self.noise.update(block, latest.reshape(ticks, -1), uncertainty.reshape(ticks, -1))

    def _tare(self) -> None:
        blocks = self.regressor.blocks
        self.kalman.clone(
            np.eye(4, self.regressor.size, blocks["load"].start), np.r_[blocks["tare"]]
        )
        self.kalman.mean[blocks["tare"]] = 0.0
