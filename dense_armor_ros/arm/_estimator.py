"""The steps of one sample, behind `ArmLearner`, the node and `torques`. Start reading here.

    predict:  sample -> `MotionFilter` -> `Snapshot.predict` -> torque
    observe:  effort -> `ContactDetector.test` -> `BlockBuilder`
              and for each full block: `Tracker.take` -> a new `Snapshot`

Only samples and commands change the state. Reading it, as saving and diagnostics do, does not.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector, dot
from dense_armor_ros._robot.model import NOMINAL_ERROR, Robot
from dense_armor_ros._robot.ranges import ABSURD
from dense_armor_ros._timing import LONGEST_STEP
from dense_armor_ros.arm._blocks import Block, BlockBuilder, Prediction
from dense_armor_ros.arm._classifier import Cause
from dense_armor_ros.arm._contact import ContactDetector, cable_variance
from dense_armor_ros.arm._descent import Descent, whitened_axes
from dense_armor_ros.arm._likelihood import explain, force_effects
from dense_armor_ros.arm._model import CORRELATION_TIME, FIRST_MOTION, Model
from dense_armor_ros.arm._motion import MOVING_SPEED, Motion, MotionFilter
from dense_armor_ros.arm._noise import LEARNING
from dense_armor_ros.arm._optimizers import RLS
from dense_armor_ros.arm._prior import LOAD_SHAPE, USUAL_LOAD
from dense_armor_ros.arm._regressor import Regressor
from dense_armor_ros.arm._snapshot import Snapshot
from dense_armor_ros.arm._tracker import LEAST_WEIGHT, LearnedBlock, Tracker
from dense_armor_ros.arm._wear import known_joints, with_baseline
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim import GradientOptimizer, Optimizer, RecursiveLeastSquares

WARM_UP = 0.3  # s after a start in motion: three time constants of the slowest filter
_TEST_PERIOD = 0.0035  # s between two tests for contact, which is well within their smoothing
_DATA_BEFORE_CONTACT = 0.15  # s that must have been learned before a standing arm can be touched
_MOTION_BEFORE_CONTACT = 0.5  # s of motion, the same for an arm that moves
_BRAKED = 0.15  # of the torque that holds the arm: with less effort, brakes must be holding it
_HOLDING = 0.03  # of an effort limit: the least holding torque by which that can be told
_RESCALE_THRESHOLD = 80.0  # nominal errors by which no URDF is off, unless its limits are too low
_RESCALED_ERROR = 20.0  # nominal errors by which a rough arm's URDF is off
_HANDOVER_TIME = 1.0  # s over which a new optimizer's prediction takes over from the old one's


class Touch(NamedTuple):
    """The link that is touched, and the force on it in N, in its own frame."""

    link: str
    force: Vector


class Tallies(NamedTuple):
    """Counts since the start; the latest wrong announcement; seconds of the present contact."""

    rollbacks: int
    loads_found: int
    arm_changes: int
    mistakes: int
    mistake: str
    contact_seconds: float


class Estimator:
    """Takes arrays of the right shape.

    The Kalman filter always runs: contact, load and uncertainty come from it. With `rls` its
    estimate also gives the predictions. Any other optimizer learns its own from the same blocks.
    With learning off the snapshot stays, and takes over only the jumps of the load.

    Attributes:
        descent: That other optimizer, or None for `rls`.
        latest: The latest prediction.
        learned_blocks: Those that the latest `observe` has learned, for others to learn from too.
        unready: The joints that need more motion.
        learned: Samples that have been learned from.
    """

    def __init__(self, robot: Robot, optimizer: Optimizer) -> None:
        """Start from the URDF."""
        self.robot, self.sensitivity, self.learned, self._learning = robot, 1.0, 0, True
        rls = optimizer if isinstance(optimizer, RecursiveLeastSquares) else RLS
        self.adopt(Model.of_urdf(Regressor(robot), rls))
        self.use(optimizer)

    def adopt(self, model: Model, descent: Descent | None = None) -> None:
        """Go on from a model, with the filters at their start."""
        self.regressor, self.descent = model.regressor, descent
        self._handover: Vector | None = None
        self._tracker, self._motion = Tracker(model), MotionFilter(self.robot)
        self._drop_samples()
        self._age, self._interrupted, self._since_test = 0.0, False, 0.0
        self.learned_blocks: list[LearnedBlock] = []
        self.largest_effort = float(
            np.sum((ABSURD / NOMINAL_ERROR * self.regressor.nominal_error) ** 2)
        )
        self._serve(model)
        self._review()
        zeros = self._residual = np.zeros(self.robot.size)
        self.latest = self.snapshot.predict(Motion.exact(zeros, zeros, zeros))._replace(urdf=zeros)

    def reset(self) -> None:
        """Forget all that was learned and seen. The settings stay."""
        self._start_afresh(self.robot.nominal_error)
        self.learned = 0

    def predict(self, time: float, position: Vector, velocity: Vector | None) -> Prediction:
        """Take the next sample. Its arrays must not be changed afterwards."""
        self.latest = self.snapshot.predict(self._motion.update(float(time), position, velocity))
        return self.latest

    def observe(self, sample: Prediction, effort: Vector) -> str | None:
        """Take a predicted sample's effort, and return why it is not learned from, if it is not."""
        motion, size = sample.motion, dot(effort, effort)
        if not size < self.largest_effort:
            raise SampleError(f"effort must be finite and near the limits: {effort.tolist()}")
        self._residual, self.learned_blocks = effort - sample.torque, []
        step, self._age = min(motion.age - self._age, LONGEST_STEP), motion.age
        braked = size < _BRAKED**2 * dot(sample.torque, sample.torque) and self._needs_holding(
            sample
        )
        if braked or step < 0.0 or motion.age < (WARM_UP if motion.moving else CORRELATION_TIME):
            self._interrupted = True
            self.dismiss_contact()
            return "drives_off" if braked else "warm_up"
        if self._interrupted:
            self._interrupted, self._since_test = False, 0.0
            self._tracker.restart()
            self._drop_samples()
        if not step:
            return "repeated_values"

        target, detector = effort - sample.urdf, self._detector
        self._since_test += step
        if self._since_test >= _TEST_PERIOD:
            self._test_for_contact(sample, target)
        if block := self._blocks.add(sample, target, detector.signal, detector.active, step):
            self._learn(block)
        if not self._learning:
            return "learning_off"
        if self.contact or self._tracker.previous_block_had_contact:
            return "contact"
        if motion.weight <= LEAST_WEIGHT:
            return "at_rest"
        self.learned += 1
        return None

    def announce(self, mass: float | None, com: Vector | None) -> None:
        """Take the whole load at the tip; with no mass or a negative one, only that it changes.

        Absurd values raise SampleError, and change nothing.
        """
        mass = None if mass is None or mass < 0.0 else mass
        heaviest, farthest = ABSURD * self.robot.masses.sum(), ABSURD * self.robot.reach
        if not ((mass or 0.0) < heaviest and (com is None or dot(com, com) < farthest**2)):
            raise SampleError(f"a load must be finite, in kg and m: not {mass} at {com}")
        before = self._tracker.model
        if self._tracker.announce(mass, com):
            self._blocks = BlockBuilder(before.noise.terms)
            self._follow(before, [])

    def complain(self, mistake: str) -> None:
        """Note a wrong announcement."""
        self._tracker.complain(mistake)

    def dismiss_contact(self) -> None:
        """End any contact, because its cause has gone or is now part of the model."""
        self._detector = ContactDetector(self._tracker.model)

    @property
    def model(self) -> Model:
        """What is served and saved."""
        return self.snapshot.model

    @property
    def tracked_model(self) -> Model:
        """The arm as it is now, for contact and wear. It differs only while learning is off."""
        return self._tracker.model

    @property
    def tallies(self) -> Tallies:
        """How often each thing worth a warning has happened."""
        tracker = self._tracker
        return Tallies(
            self.descent.rollbacks if self.descent else 0,
            *(tracker.loads_found, tracker.arm_changes, tracker.mistakes, tracker.mistake),
            tracker.evidence.contact_seconds,
        )

    @property
    def learning(self) -> bool:
        """Whether the model takes in more than changes of the load."""
        return self._learning

    @learning.setter
    def learning(self, learning: bool) -> None:
        if learning and not self._learning:
            self._tracker.model, self._interrupted = self.model, True
        elif self._learning and not learning:
            if block := self._blocks.close():
                self._learn(block)
            self._follow(self._tracker.model, self._tracker.flush())
        self._learning = bool(learning)

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer that gives the predictions."""
        return self.descent.optimizer if self.descent else self.model.rls

    def use(self, optimizer: Optimizer, descent: Descent | None = None) -> None:
        """Change the optimizer, or go over to one that has been learning, with no jump."""
        if optimizer == self.optimizer:
            return
        served, self.descent, self._handover = self.snapshot.parameters, descent, None
        if isinstance(optimizer, RecursiveLeastSquares):
            self.configure(optimizer)
        elif isinstance(optimizer, GradientOptimizer) and not descent:
            self.descent = self.new_descent(optimizer, served)
        self._serve(self.model)
        if not np.array_equal(served, self.snapshot.parameters):
            self._handover = served - self.snapshot.parameters
            self._serve(self.model)

    def configure(self, rls: RecursiveLeastSquares) -> None:
        """Set the Kalman filter's hyper-parameters, whichever optimizer serves."""
        self._tracker.model = self._tracker.model.configured(rls)
        self._serve(self.model.configured(rls))

    def set_baseline(self) -> int:
        """Take every joint that is known as it is now, and return how many there are."""
        known = known_joints(self._tracker.model)
        self._tracker.model = with_baseline(self._tracker.model, known, again=True)
        self._serve(with_baseline(self.model, known, again=True))
        return int(known.sum())

    def new_descent(self, optimizer: GradientOptimizer, parameters: Vector) -> Descent:
        """Start a gradient optimizer from these parameters."""
        return Descent(optimizer, self.axes, self.regressor.nominal_error, parameters)

    @cached_property
    def axes(self) -> Vector:
        """The directions along which gradient optimizers step. They take 50 ms to find."""
        return whitened_axes(self.regressor)

    @property
    def contact(self) -> bool:
        """Whether something touches the arm."""
        return self._detector.active

    def touch(self) -> Touch | None:
        """Return the likeliest place of a contact, and the force there."""
        if not self.contact:
            return None
        model, sites = self._tracker.model, self._tracker.sites
        weight = (model.noise.of(self.latest, LEARNING) + cable_variance(model)) ** -0.5
        effects = force_effects(sites, self.latest.motion.position) * weight[:, None]
        force = explain(weight * self._detector.signal, effects)
        site = int(np.argmax(self._tracker.evidence.site_odds + force.log_odds))
        return Touch(sites.links[site], sites.in_link(site, force.cause[site, :3]))

    def wrench(self) -> Vector:
        """Return the latest residual as a wrench on the tip."""
        return self.robot.wrench_at_tip(self.latest.motion.position, self._residual)

    def stddev(self) -> Vector:
        """Return the expected standard deviation of the latest prediction's residual, in Nm."""
        return np.sqrt(self.snapshot.variance(self.latest))

    def _test_for_contact(self, sample: Prediction, target: Vector) -> None:
        tracker, model = self._tracker, self._tracker.model
        known = model.seconds > _DATA_BEFORE_CONTACT
        known = model.moved > _MOTION_BEFORE_CONTACT if sample.motion.moving else known
        any_load = (
            USUAL_LOAD * self.robot.masses.sum() * LOAD_SHAPE if tracker.expected.seconds else None
        )
        residual = target - model.kalman.mean.dot(sample.rows)
        step, self._since_test = self._since_test, 0.0
        sensitivity, weighing = self.sensitivity * known, tracker.weighing > 0.0
        self._detector.test(model, sample, residual, step, sensitivity, any_load, weighing)

    def _needs_holding(self, sample: Prediction) -> bool:
        """Tell whether the arm stands, and would need a real torque to do so by its drives."""
        velocity, needed = sample.motion.velocity, sample.torque / self.robot.strength
        return dot(velocity, velocity) < MOVING_SPEED**2 and abs(needed).max() > _HOLDING

    def _learn(self, block: Block) -> None:
        before = self._tracker.model
        cause, learned = self._tracker.take(block)
        if cause not in (Cause.NOISE, Cause.FORCE):
            self.dismiss_contact()
        if self._tracker.model is not before:
            self._follow(before, learned)

    def _follow(self, before: Model, learned: list[LearnedBlock]) -> None:
        """Bring the snapshot up to date with the tracker, whose model was `before`."""
        model = self._tracker.model
        if not self._learning:
            if self._tracker.weighing:
                change = (model.kalman.mean - before.kalman.mean)[self.regressor.blocks["load"]]
                self._serve(self.model.with_load_moved(change))
            return
        self.learned_blocks = learned
        for each in learned:
            if self._handover is not None:
                self._handover = self._handover * math.exp(-each.block.duration / _HANDOVER_TIME)
            if self.descent:
                self.descent.learn(each.block, model.kalman.mean)
        if learned and 0.0 < model.moved < FIRST_MOTION:
            error = np.median(model.urdf_error(learned[-1].block) / self.regressor.nominal_error)
            if error > _RESCALE_THRESHOLD:
                self._start_afresh(self.regressor.nominal_error * error / _RESCALED_ERROR)
                return
        reviewing = int(model.seconds) != int(self.model.seconds)  # once a second
        if reviewing:
            self._tracker.model = model = with_baseline(model, known_joints(model), again=False)
        self._serve(model)
        if reviewing:
            self._review()

    def _start_afresh(self, nominal_error: Vector) -> None:
        model, optimizer = (
            Model.of_urdf(Regressor(self.robot, nominal_error), self.model.rls),
            self.optimizer,
        )
        if not np.array_equal(nominal_error, self.regressor.nominal_error):
            vars(self).pop("axes", None)
        self.adopt(model)
        self.use(optimizer)

    def _review(self) -> None:
        known = known_joints(self.model)
        self.unready = [name for name, ok in zip(self.robot.names, known, strict=True) if not ok]

    def _drop_samples(self) -> None:
        self.dismiss_contact()
        self._blocks = BlockBuilder(self._tracker.model.noise.terms)

    def _serve(self, model: Model) -> None:
        parameters = model.kalman.mean
        if self.descent:
            own = self.descent.parameters
            parameters = np.concatenate((own, parameters[len(own) :]))
        if self._handover is not None:
            parameters = parameters + self._handover
        self.snapshot = Snapshot.of(model, parameters)
