"""The steps of one sample: differentiate, predict, test for contact, learn."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._backlog import Backlog, Stages, complete
from dense_armor_ros.arm._blas import dot
from dense_armor_ros.arm._blocks import Block, Prediction
from dense_armor_ros.arm._descent import Descent, whitened_axes
from dense_armor_ros.arm._differentiator import Differentiator, Motion
from dense_armor_ros.arm._model import Model
from dense_armor_ros.arm._noise import INNOVATION
from dense_armor_ros.arm._optimizers import RLS
from dense_armor_ros.arm._payload import Payload
from dense_armor_ros.arm._regressor import Regressor
from dense_armor_ros.arm._tracker import Touch, Tracker
from dense_armor_ros.arm._wear import known_joints, set_baseline
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim import GradientOptimizer, Optimizer, RecursiveLeastSquares


class Estimator:
    """The learner behind `ArmLearner`, the node and `torques`. It takes arrays of the right shape.

    The Kalman filter always runs: contact, load and uncertainty come from it. With `rls` its
    estimate also gives the predictions. Any other optimizer learns its own from the same blocks.

    Attributes:
        descent: That other optimizer, or None for `rls`.
        parameters: Those that give the predictions.
        latest: The latest prediction.
        backlog: What is left to do of the latest block.
        unready: The joints that need more motion.
        learned: Samples that have been learned from.
        on_learned: Is given each block that is learned, with the filter's estimate before it.
    """

    def __init__(self, robot: Robot, optimizer: Optimizer) -> None:
        """Start from the URDF."""
        self.robot, self.regressor = robot, Regressor(robot)
        self._axes: Vector | None = None
        self.descent: Descent | None = None
        self.on_learned: Callable[[Block, Vector], None] | None = None
        self._frozen: Model | None = None
        self.learned = 0
        rls = optimizer if isinstance(optimizer, RecursiveLeastSquares) else RLS
        self.adopt(Model(self.regressor, rls), sensitivity=1.0)
        self.use(optimizer)

    def reset(self) -> None:
        """Forget all that was learned and seen. The settings stay."""
        self.learned = 0
        self.start(c.NOMINAL_ERROR * self.robot.strength)

    def start(self, unit: Vector) -> None:
        """Start from the URDF, with these nominal errors."""
        if not np.array_equal(unit, self.regressor.unit):
            self.regressor, self._axes = Regressor(self.robot, unit), None
        model = Model(self.regressor, self.model.rls)
        self.descent = self.descent and self.new_descent(self.descent.optimizer, model.kalman.mean)
        self.adopt(model, self.tracker.sensitivity)

    def adopt(self, model: Model, sensitivity: float) -> None:
        """Go on from a model, with the filters at their start."""
        self.tracker, self.backlog = Tracker(model, sensitivity), Backlog()
        self._differentiator = Differentiator(self.robot)
        self._age, self._interrupted = 0.0, False
        if self._frozen:
            self._frozen = model.copy()
        self.largest_effort = float(np.sum((c.ABSURD / c.NOMINAL_ERROR * self.regressor.unit) ** 2))
        self._handover: Vector | None = None
        self._serve()
        self._review(with_baseline=False)
        zeros = self._effort = self._predicted = np.zeros(self.robot.size)
        self.latest = self._evaluate(Motion.exact(zeros, zeros, zeros))._replace(urdf=zeros)

    @property
    def model(self) -> Model:
        """What has been learned. While learning is off, the tracker works on a copy of it."""
        return self._frozen or self.tracker.model

    @property
    def learning(self) -> bool:
        """Whether the model takes in more than changes of the load."""
        return self._frozen is None

    @learning.setter
    def learning(self, learning: bool) -> None:
        if bool(learning) == self.learning:
            return
        self.backlog.finish()
        if self._frozen:
            self.tracker.model, self._frozen = self._frozen, None
            self.tracker.restart()
            self._serve()
        else:
            complete(self._track_and_follow(self.tracker.flush()))
            self._frozen = self.tracker.model.copy()

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer that gives the predictions."""
        return self.descent.optimizer if self.descent else self.model.rls

    def use(self, optimizer: Optimizer, descent: Descent | None = None) -> None:
        """Change the optimizer, or go over to one that has been learning, with no jump."""
        if optimizer == self.optimizer:
            return
        self.backlog.finish()
        served, self.descent, self._handover = self.parameters, descent, None
        if isinstance(optimizer, RecursiveLeastSquares):
            self.configure(optimizer)
        elif isinstance(optimizer, GradientOptimizer) and not descent:
            self.descent = self.new_descent(optimizer, served)
        self._serve()
        if not np.array_equal(served, self.parameters):
            self._handover = served - self.parameters
            self._serve()

    def configure(self, rls: RecursiveLeastSquares) -> None:
        """Set the Kalman filter's hyper-parameters, whichever optimizer serves."""
        self.backlog.finish()
        for model in {self.model, self.tracker.model}:
            model.configure(rls)

    def set_baseline(self) -> int:
        """Take every joint that is known as it is now, and return how many there are."""
        self.backlog.finish()
        known = known_joints(self.tracker.model)
        for model in {self.model, self.tracker.model}:
            set_baseline(model, known, again=True)
        self._serve()
        return int(known.sum())

    def new_descent(self, optimizer: GradientOptimizer, parameters: Vector) -> Descent:
        """Start a gradient optimizer from these parameters."""
        return Descent(optimizer, self.axes, self.regressor.unit, parameters)

    @property
    def axes(self) -> Vector:
        """The directions along which gradient optimizers step. They take 50 ms to find."""
        if self._axes is None:
            self._axes = whitened_axes(self.regressor)
        return self._axes

    def predict(self, time: float, position: Vector, velocity: Vector | None) -> Prediction:
        """Take the next sample. Its arrays must not be changed afterwards."""
        self.latest = self._evaluate(self._differentiator.update(float(time), position, velocity))
        return self.latest

    def observe(self, prediction: Prediction, effort: Vector) -> str | None:
        """Take a predicted sample's effort, and return why it is not learned from, if it is not."""
        torque, age, tracker = prediction.torque, prediction.motion.age, self.tracker
        size = dot(effort, effort)
        if not size < self.largest_effort:
            raise SampleError(f"effort must be finite and near the limits: {effort.tolist()}")
        self._effort, self._predicted = effort, torque
        step, self._age = age - self._age, age
        braked = size < c.BRAKED**2 * dot(torque, torque) and self._needs_holding(prediction)
        settled = age >= (c.WARM_UP if prediction.motion.activity > c.FIRST_MOVE else c.CORRELATION)
        if braked or step < 0.0 or not settled:
            self._interrupted = True
            self.backlog.finish()
            tracker.detector.release()
            return "drives_off" if braked else "warm_up"
        if self._interrupted:
            self._interrupted = False
            tracker.restart()
        if not step:
            return "repeated_values"

        step = step if step < c.LONGEST_STEP else c.LONGEST_STEP
        if block := tracker.observe(prediction, effort, step):
            self.backlog.start(self._track_and_follow(tracker.take(block)))
        self.backlog.advance(step, tested=tracker.since_test == 0.0)
        if self._frozen:
            return "learning_off"
        if tracker.detector.active or tracker.shaken:
            return "contact"
        if prediction.motion.novelty <= c.NEGLIGIBLE:
            return "at_rest"
        self.learned += 1
        return None

    def announce(self, mass: float | None, com: Vector | None) -> None:
        """Take the whole load at the tip; with no mass or a negative one, only that it changes."""
        mass = None if mass is None or mass < 0.0 else mass
        heaviest, farthest = c.ABSURD * self.robot.masses.sum(), c.ABSURD * self.robot.reach
        if not ((mass or 0.0) < heaviest and (com is None or dot(com, com) < farthest**2)):
            raise SampleError(f"a load must be finite, in kg and m: not {mass} at {com}")
        self.backlog.finish()
        before = self.tracker.model.kalman.mean
        self.tracker.announce(mass, com)
        complete(self._follow(before))

    @property
    def contact(self) -> bool:
        """Whether something touches the arm."""
        return self.tracker.detector.active

    def touch(self) -> Touch | None:
        """Return where and how hard, during a contact."""
        return self.tracker.touch(self.latest) if self.contact else None

    def wrench(self) -> Vector:
        """Return the latest residual as a wrench on the tip."""
        return self.robot.wrench_at_tip(self.latest.motion.position, self._effort - self._predicted)

    def stddev(self) -> Vector:
        """Return the expected standard deviation of the latest prediction's residual, in Nm."""
        model, rows = self.model, self.latest.rows
        variance = model.noise.of(self.latest, INNOVATION)
        variance += c.COLOUR * model.kalman.variances(rows.T)
        if self.parameters is not model.kalman.mean:
            variance += (self.parameters - model.kalman.mean).dot(rows) ** 2
        return np.sqrt(variance)

    def _evaluate(self, motion: Motion) -> Prediction:
        rows, urdf, inertia = self.regressor.compute(motion)
        torque = self._with_urdf.dot(rows)
        if (overreach := self.model.overreach(self._mix, motion)) is not None:
            torque -= inertia.dot(overreach)
        return Prediction(torque, urdf, motion, rows, inertia)

    def _needs_holding(self, prediction: Prediction) -> bool:
        """Tell whether the arm stands, and would need a real torque to do so by its drives."""
        velocity, needed = prediction.motion.velocity, prediction.torque / self.robot.strength
        return dot(velocity, velocity) < c.MOVING**2 and abs(needed).max() > c.HOLDING

    def _track_and_follow(self, tracking: Stages) -> Stages:
        before = self.tracker.model.kalman.mean
        yield from tracking
        if self.tracker.model.kalman.mean is not before:
            yield
            yield from self._follow(before)

    def _follow(self, before: Vector) -> Stages:
        """Bring the predictions up to date with the tracker, whose estimate was `before`."""
        blocks, self.tracker.accepted = self.tracker.accepted, []
        mean, load = self.tracker.model.kalman.mean, self.regressor.blocks["load"]
        if self._frozen and self.tracker.load.weighing:
            self._frozen.kalman.mean = self._frozen.kalman.mean.copy()
            self._frozen.kalman.mean[load] += (mean - before)[load]
        for block in () if self._frozen else blocks:
            if self._handover is not None:
                self._handover *= math.exp(-c.BLOCK / c.HANDOVER)
            if self.on_learned:
                self.on_learned(block, before)
            if self.descent:
                yield from self.descent.learn(block, mean)
        if blocks and not self._frozen and 0.0 < self.model.moved < c.FIRST_MOTION[1]:
            self._check_scale(blocks[-1])
        if int(self.model.seconds) != self._reviewed:  # once a second
            self._review(with_baseline=True)
        self._serve()

    def _check_scale(self, block: Block) -> None:
        """Start again at a larger scale if the effort limits prove too low, as placeholders do."""
        error = np.median(self.model.urdf_error(block) / self.regressor.unit)
        if error > c.TOO_WEAK[0]:
            self.start(self.regressor.unit * error / c.TOO_WEAK[1])

    def _review(self, with_baseline: bool) -> None:
        known, self._reviewed = known_joints(self.model), int(self.model.seconds)
        set_baseline(self.model, known & with_baseline, again=False)
        self.unready = [name for name, ok in zip(self.robot.names, known, strict=True) if not ok]

    def _serve(self) -> None:
        parameters = self.model.kalman.mean
        if self.descent:
            parameters = np.concatenate(
                (self.descent.parameters, parameters[self.regressor.learnable :])
            )
        self.parameters = parameters if self._handover is None else parameters + self._handover
        self._with_urdf = self.regressor.of_urdf + self.parameters
        self._mix = self.regressor.mix(self.parameters)
        self.payload = Payload.of(self.tracker.model.load)
