"""Decide what each sample may teach: everything, nothing, or a new load."""

from __future__ import annotations

import math

import numpy as np
from scipy.linalg.blas import ddot

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm._allowance import allowance
from dense_armor_ros.arm._contact import Contact
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._features import Features
from dense_armor_ros.arm._guard import Guard
from dense_armor_ros.arm._kinematics import LONGEST_STEP, Kinematics
from dense_armor_ros.arm._lasting import LastingChange
from dense_armor_ros.arm._rest import Rest
from dense_armor_ros.arm._scale import Scale
from dense_armor_ros.arm._spread import Spread

WARM_UP = 0.3
"""Seconds that the filters need after a start or a gap."""

_FIRST_MOTION = 5.0  # s that show how much friction there is; later the URDF may lack a load
_EVERY_JOINT = 20.0  # s of motion in which each joint may show that its limit is too low
_FRICTION_PER_ERROR = 0.35  # priors of friction for each nominal error of the URDF
_NOISE_PER_ROUGHNESS = 0.2  # nominal errors


class Trainer:
    """Runs contact detection on each residual, and the optimizer on those free of contact.

    Attributes:
        roughness: The factor by which the data has widened the prior of friction.
        learned: Samples that have moved the weights.
        loads: Loads that have been picked up or put down.
        relearns: Other lasting changes that have been accepted.
    """

    def __init__(
        self, robot: Robot, kinematics: Kinematics, features: Features, estimator: Estimator
    ) -> None:
        """Start with nothing known of the residual."""
        self._robot, self._kinematics = robot, kinematics
        self._features, self._estimator = features, estimator
        self.contact, self.guard = Contact(features.unit, self._allowance), Guard(estimator)
        self.learned = self.loads = self.relearns = 0
        self._untaken = 0.0  # seconds since the last sample with an effort
        self.reset()

    def reset(self) -> None:
        """Forget the residuals so far, because the model is a new one."""
        self._lasting = LastingChange(self._robot, self._features)
        self.rest, self.spread = Rest(self._robot.size), Spread(self._robot.size)
        self.scale, self.roughness = Scale(self._features.strength), 1.0
        self.contact.release()
        self.guard.trust()

    def follow(self) -> bool:
        """Follow the latest motion, and tell whether the arm stands. No effort is involved."""
        motion = self._kinematics
        self._untaken += motion.step
        self.rest.update(motion.position, motion.velocity, motion.step)
        self.spread.select(self.rest.still)
        return self.rest.still

    def take(self, error: Vector, urdf_error: Vector, learn: bool) -> str | None:
        """Take the latest sample, and return why it was not learned.

        `error` is the model's and `urdf_error` the URDF's, in nominal errors.
        """
        step, contact = (
            self._untaken if self._untaken < LONGEST_STEP else LONGEST_STEP,
            self.contact,
        )
        self._untaken = 0.0
        if self._kinematics.age < WARM_UP or not step:
            return "warm_up"
        contact.update(error, step, self.spread)
        if not learn:
            return "learning_off"
        if contact.suspected:
            self._wait(error, step)
            return "contact"

        self._lasting.learning(step)
        self.spread.update(contact.squares, step, unusual=contact.level > 0.5)
        if self.rest.still and self.rest.teaches_nothing(error, step, self.spread.raw):
            return "at_rest"
        guard, squared = self.guard, ddot(error, error)
        guard.observe(squared, ddot(urdf_error, urdf_error), step)
        if self.spread.seconds < _EVERY_JOINT and not self.loads:
            self.scale.observe(urdf_error, self.spread.seconds)
        if self.spread.seconds < _FIRST_MOTION:
            self._expect_friction()
        self._estimator.learn(error, step)
        guard.check(squared)
        self.learned += 1
        return None

    def _allowance(self, error: Vector) -> Vector:
        return allowance(error, self._kinematics, self._features, self._estimator, self.spread)

    def _wait(self, error: Vector, step: float) -> None:
        """Sit out a contact, unless it turns out to be a load or to have come to stay."""
        features, estimator = self._features, self._estimator
        if self.rest.still and not self.contact.active:  # the touch has gone without trace
            self._lasting.learning(math.inf)
            return
        variance = self.spread.raw + 1e-4
        load = self._lasting.find_load(
            step, self._kinematics.position, features.matrix, -error, variance
        )
        if load:
            estimator.shift(load.change)
            estimator.reopen(load.doubt)
            self.loads += 1
        elif self._lasting.out_of_patience(step):
            estimator.reopen(np.diag(features.prior * features.widened(self.roughness)))
            self.spread.restore(np.maximum(self.spread.moving, error**2), 0.0)
            self.relearns += 1
        else:
            return
        self.contact.release()
        self.guard.trust()

    def _expect_friction(self) -> None:
        """Widen the prior of friction if the URDF is far off, as it is without a gearbox.

        Such an arm is noisier too. Its first samples, taken as exact, would outweigh later ones.
        """
        features, before = self._features, self.roughness
        roughness = _FRICTION_PER_ERROR * math.sqrt(self.guard.urdf_error / self._robot.size)
        if roughness < 1.4 * before:
            return
        self.roughness = roughness
        added = features.widened(self.roughness) ** 2 - features.widened(before) ** 2
        directions = np.diag(features.prior * np.sqrt(added))[added > 0]
        self._estimator.widen(directions, _NOISE_PER_ROUGHNESS * roughness)
