"""The steps of one sample, behind `ArmLearner`, the node and `torques`. Start reading here.

    predict:  sample -> `MotionFilter` -> `Snapshot.predict` -> torque
    observe:  effort -> `ContactDetector.test` -> `BlockBuilder`
              and for each full block: `Tracker.take` -> `ServedModel.follow` -> a new `Snapshot`

A block is about 0.1 s of samples. A snapshot is the fixed model that predictions are made from, and
`ServedModel` chooses it.

Only samples and commands change the state. Reading it, as saving and diagnostics do, does not.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._common.events import Event
from dense_armor_ros._common.findings import Finding
from dense_armor_ros._robot.model import NOMINAL_ERROR, Robot
from dense_armor_ros._robot.ranges import ABSURD, effort_error, load_problem
from dense_armor_ros.arm._forces.classifier import Cause
from dense_armor_ros.arm._forces.contact import ContactDetector
from dense_armor_ros.arm._forces.parts import LEAST_PART, PartSupervisor
from dense_armor_ros.arm._forces.payload import Payload, light_load
from dense_armor_ros.arm._forces.tracker import LEAST_WEIGHT, LearnedBlock, Tracker
from dense_armor_ros.arm._forces.wrench import TARE_RANGE, Touch, Wrench, locate_touch, tip_wrench
from dense_armor_ros.arm._health.watchdog import Watchdog
from dense_armor_ros.arm._health.wear import (
    Wear,
    known_joints,
    settled_joints,
    wear,
    with_baseline,
    with_wear_confirmed,
)
from dense_armor_ros.arm._model.block_builder import BlockBuilder
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.descent import Descent
from dense_armor_ros.arm._model.model import CORRELATION_TIME, FIRST_MOTION, Model
from dense_armor_ros.arm._model.optimizers import RLS
from dense_armor_ros.arm._model.regressor import Regressor
from dense_armor_ros.arm._model.served import ServedModel
from dense_armor_ros.arm._model.snapshot import Snapshot
from dense_armor_ros.arm._options import Options
from dense_armor_ros.arm._reporter import Reporter
from dense_armor_ros.arm._signals import LONGEST_STEP
from dense_armor_ros.arm._signals.brakes import drives_are_off
from dense_armor_ros.arm._signals.dead_band import DeadBand
from dense_armor_ros.arm._signals.motion import Motion, Prediction
from dense_armor_ros.arm._signals.motion_filter import MotionFilter
from dense_armor_ros.optim import GradientOptimizer, Optimizer, RecursiveLeastSquares

WARM_UP = 0.3  # s after a start in motion: three time constants of the slowest filter
_TEST_PERIOD = 0.0035  # s between two tests for contact, which is well within their smoothing
_DATA_BEFORE_CONTACT = 0.15  # s that must have been learned before a standing arm can be touched
_MOTION_BEFORE_CONTACT = 0.5  # s of motion, the same for an arm that moves
_RESCALE_THRESHOLD = 80.0  # nominal errors by which no URDF is off, unless its limits are too low
_RESCALED_ERROR = 20.0  # nominal errors by which a rough arm's URDF is off


def _warms_up(motion: Motion) -> bool:
    """Tell whether young filters are still unusable. At rest they need hardly any time."""
    return motion.moving or motion.age < CORRELATION_TIME


class Tallies(NamedTuple):
    """What the diagnostics count. A count starts again when the part that keeps it does."""

    rollbacks: int
    recoveries: int
    loads_found: int
    arm_changes: int
    wrong_announcements: int
    announcement_error: str
    contact_seconds: float


class Estimator:
    """Takes arrays of the right shape.

    Attributes:
        latest: The latest prediction.
        learned_blocks: Those that the latest `observe` has learned, for others to learn from too.
        unready: The joints that need more motion.
        learned: Samples that have been learned from.
    """

    def __init__(self, robot: Robot, optimizer: Optimizer) -> None:
        """Start from the URDF."""
        self.robot = robot
        self._options = Options()
        self._reporter = Reporter()
        self._time = -math.inf
        self._findings = list[Finding]()
        rls = optimizer if isinstance(optimizer, RecursiveLeastSquares) else RLS
        self._served = ServedModel(Model.of_urdf(Regressor(robot), rls))
        self.reset()
        self.use(optimizer)

    def reset(self) -> None:
        """Forget all that was learned and seen. The settings stay."""
        self.learned = 0
        self._watchdog = Watchdog()
        self.dead_band = DeadBand(self.robot.size)
        self._parts = PartSupervisor(light_load(self.robot), self._reporter.events.append)
        self.options = self._options
        self.adopt(Model.of_urdf(Regressor(self.robot), self.model.rls))

    def adopt(self, model: Model, descent: Descent | None = None) -> None:
        """Go on from a model, with the filters at their start."""
        self._reporter.released(self._time)
        self._served.start(model, descent)
        self._tracker = Tracker(model, self._parts)
        self._motion = MotionFilter(self.robot)
        self._detector = ContactDetector(model)
        self._blocks = BlockBuilder(self.robot.speed_limit)
        self._age = 0.0
        self._interrupted = False
        self._since_test = 0.0
        self._tare: Block | None = None
        self._review_due = False
        self.learned_blocks: list[LearnedBlock] = []
        largest = ABSURD / NOMINAL_ERROR * model.regressor.nominal_error
        self.largest_effort = dot(largest, largest)
        self.unready = list(self.robot.names)
        self._review_readiness()
        zeros = self._residual = np.zeros(self.robot.size)
        first = self.snapshot.predict(Motion.exact(zeros, zeros, zeros))
        self.latest = Prediction(zeros, zeros, first.motion, first.rows, first.inertia)

    def predict(self, time: float, position: Vector, velocity: Vector | None) -> Prediction:
        """Take the next sample. Its arrays must not be changed afterwards."""
        motion = self._motion.update(float(time), position, velocity)
        self.latest = self._served.snapshot.predict(motion)
        return self.latest

    def observe(
        self,
        time: float,
        sample: Prediction,
        effort: Vector,
        velocity_in_doubt: Callable[[], bool] = lambda: False,
    ) -> str | None:
        """Take a predicted sample's effort, and return why it is not learned from, if it is not.

        `time` is used only to stamp events. No contact begins while the velocity is in doubt.
        """
        if not dot(effort, effort) < self.largest_effort:
            raise effort_error(self.robot, effort)
        if self._time == -math.inf:
            self._reporter.begin(time)
        elif time - self._time > LONGEST_STEP:
            self.dismiss_contact()
            self._reporter.gap(self._time, time)
        motion = sample.motion
        self._time = time
        braked = drives_are_off(self.robot, sample, effort, self._detector.active)
        if not braked:
            sample, effort = self.dead_band.uncensored(sample, effort)
        self._residual = effort - sample.torque
        self.learned_blocks = []
        step = min(motion.age - self._age, LONGEST_STEP)
        self._age = motion.age
        if self._tare and math.dist(self._tare.motion.position, motion.position) > TARE_RANGE:
            self._tare = None
        if braked or step < 0.0 or (motion.age < WARM_UP and _warms_up(motion)):
            self._interrupted = True
            self.dismiss_contact()
            return "drives_off" if braked else "warm_up"
        if self._interrupted:
            self._resume()
        if not step:
            return "repeated_values"

        target = effort - sample.urdf
        touched = self._detector.active
        tracker = self._tracker
        self._since_test += step
        if self._since_test >= _TEST_PERIOD:
            touched = self._test_for_contact(sample, target, velocity_in_doubt)
        if block := self._blocks.add(sample, target, self._detector.signal, touched, step):
            self._learn(block)
        elif self._review_due:
            self._review_health(motion)
        if not self._served.learning:
            return "learning_off"
        if self._detector.active or tracker.previous_block_had_contact:
            return "contact"
        if tracker.cause is Cause.UNCLEAR and not tracker.context.after_gap:
            return "load_change"
        if motion.weight <= LEAST_WEIGHT:
            return "at_rest"
        self.learned += 1
        return None

    def announce(self, mass: float | None, com: Vector | None) -> None:
        """Take the whole load at the tip; with no mass or a negative one, only that it changes.

        What this arm could not carry counts as a mistake, and the load is weighed instead.
        """
        mass = None if mass is None or mass < 0.0 else mass
        if doubt := load_problem(self.robot, mass, com):
            self._parts.complain(f"{doubt}. The load is weighed instead")
            mass = None if load_problem(self.robot, mass, None) else mass
            com = None
        before = self._tracker.model
        if self._tracker.announce(mass, com) and mass is not None:
            self._blocks = BlockBuilder(self.robot.speed_limit)
            self._served.follow(before, self._tracker, [])

    def dismiss_contact(self, explanation: str = "") -> None:
        """End any contact, because its cause has gone or is now part of the model."""
        self._reporter.released(self._time, explanation)
        self._detector = ContactDetector(self._tracker.model)

    def flush(self) -> None:
        """Learn the latest samples now, without waiting to see whether a contact follows them."""
        if self.learning:
            if block := self._blocks.close():
                self._learn(block)
            self._served.follow(self._tracker.model, self._tracker, self._tracker.flush())

    def tare(self) -> bool:
        """Zero the wrench until the arm moves away. Tell whether there have been samples to use."""
        self._tare = self._tracker.latest
        return self._tare is not None

    def set_baseline(self) -> int:
        """Take every joint that is known as it is now, and return how many there are."""
        known = known_joints(self._tracker.model)
        self._tracker.model = with_baseline(self._tracker.model, known)
        self._served.serve(with_baseline(self.model, known))
        return int(known.sum())

    def report_findings(self, findings: Iterable[Finding]) -> None:
        """Take all that is known to be wrong with the set-up."""
        self._findings = list(findings)
        self._reporter.compare_findings(self._time, self._findings)
        self._review_readiness()

    def take_events(self) -> list[Event]:
        """Return the events since the last call. There are none before the first sample."""
        return self._reporter.take() if self._reporter.events and self._time > -math.inf else []

    def use(self, optimizer: Optimizer, descent: Descent | None = None) -> None:
        """Change the optimizer, or go over to one that has been learning, with no jump."""
        if isinstance(optimizer, RecursiveLeastSquares):
            self.configure(optimizer)
        self._served.use(optimizer, descent)

    def configure(self, rls: RecursiveLeastSquares) -> None:
        """Set the Kalman filter's hyper-parameters, whichever optimizer serves."""
        if rls != self.model.rls:
            self._tracker.model = self._tracker.model.configured(rls)
            self._served.serve(self.model.configured(rls))

    def new_descent(self, optimizer: GradientOptimizer) -> Descent:
        """Start a gradient optimizer from the parameters that are served."""
        return self._served.new_descent(optimizer)

    @property
    def options(self) -> Options:
        """The settings that can change between two samples."""
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        self._options = options
        self._parts.mode = options.payload_mode
        self._parts.tolerance = options.load_tolerance

    @property
    def learning(self) -> bool:
        """Whether the model takes in more than changes of the load."""
        return self._served.learning

    @learning.setter
    def learning(self, learning: bool) -> None:
        if learning and not self.learning:
            self._tracker.model = self.model
            self._interrupted = True
        elif self.learning and not learning:
            self.flush()
        self._served.learning = bool(learning)

    @property
    def snapshot(self) -> Snapshot:
        """What is served."""
        return self._served.snapshot

    @property
    def model(self) -> Model:
        """The model that is served and saved."""
        return self._served.snapshot.model

    @property
    def payload(self) -> Payload:
        """The load of that model."""
        return self._served.payload

    @property
    def regressor(self) -> Regressor:
        """The model's features."""
        return self.model.regressor

    @property
    def descent(self) -> Descent | None:
        """The gradient optimizer that gives the predictions, or None for `rls`."""
        return self._served.descent

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer that gives the predictions."""
        return self._served.optimizer

    @property
    def contact(self) -> bool:
        """Whether something touched the arm at the latest effort. It holds while none comes."""
        return self._detector.active

    @property
    def ready(self) -> bool:
        """Whether the model can be trusted."""
        return self._reporter.ready

    @property
    def spoiled(self) -> bool:
        """Whether the model is far worse than the URDF alone."""
        return self._watchdog.failed

    @property
    def least_part(self) -> float:
        """The mass in kg of the lightest part that gets a verdict, in the present pose."""
        return LEAST_PART * self._tracker.context.resolution

    @property
    def wrong_announcements(self) -> int:
        """How many announcements have been wrong."""
        return self._parts.wrong_announcements

    @property
    def tallies(self) -> Tallies:
        """How often each thing worth a warning has happened."""
        parts = self._parts
        tracker = self._tracker
        descent = self.descent
        return Tallies(
            rollbacks=descent.rollbacks if descent else 0,
            recoveries=self._watchdog.recoveries,
            loads_found=parts.loads_found,
            arm_changes=tracker.arm_changes,
            wrong_announcements=parts.wrong_announcements,
            announcement_error=parts.announcement_error,
            contact_seconds=tracker.evidence.contact_seconds,
        )

    def wear(self) -> list[Wear]:
        """Compare the arm with its baseline. Under a wrong set-up the model drifts, not the arm."""
        sound = not (self.spoiled or any(finding.spoils_model for finding in self._findings))
        return wear(self._tracker.model, self._options.wear_threshold * sound)

    def touch(self) -> Touch | None:
        """Return the likeliest place of a contact, and the force there."""
        return self._locate(self.latest, self._detector.signal) if self.contact else None

    def wrench(self) -> Wrench:
        """Return the latest residual as a wrench on the tip."""
        return tip_wrench(self.snapshot, self.latest, self._residual, self._tare, self.contact)

    def stddev(self) -> Vector:
        """Return the expected standard deviation of the latest prediction's residual, in Nm."""
        return np.sqrt(self.snapshot.variance(self.latest))

    def _resume(self) -> None:
        """Go on after a gap, or after the drives were off."""
        self._interrupted = False
        self._since_test = 0.0
        self._tracker.restart()
        self._served.serve(self.model.after_stop())
        self._blocks = BlockBuilder(self.robot.speed_limit)

    def _test_for_contact(
        self, sample: Prediction, target: Vector, velocity_in_doubt: Callable[[], bool]
    ) -> bool:
        """Run the detector and report its result. Tell whether the sample must not be learned."""
        tracker = self._tracker
        model = self._tracker.model
        detector = self._detector
        if sample.motion.moving:
            enough_data = model.seconds_moved > _MOTION_BEFORE_CONTACT
        else:
            enough_data = model.seconds > _DATA_BEFORE_CONTACT
        sensitivity = self._options.contact_sensitivity if enough_data else 0.0
        residual = target - model.kalman.mean.dot(sample.rows)
        was_active = detector.active
        step = self._since_test
        self._since_test = 0.0
        weighing = tracker.seconds_to_weigh > 0.0
        detector.test(model, sample, residual, step, sensitivity, tracker.jump_stddev(), weighing)
        if not detector.active:
            self._reporter.released(self._time)
        elif was_active or not velocity_in_doubt():
            self._reporter.touched(self._time, sample, detector.signal, self._locate)
        else:
            self.dismiss_contact()
        return detector.active

    def _locate(self, sample: Prediction, signal: Vector) -> Touch:
        tracker = self._tracker
        return locate_touch(
            tracker.model, tracker.sites, tracker.evidence.site_odds, sample, signal
        )

    def _learn(self, block: Block) -> None:
        tracker = self._tracker
        before = self._tracker.model
        if self._watchdog.gives_up(self.snapshot, block) and self.learning:
            self._recover()
            return
        learned = tracker.take(self._time, block)
        if tracker.cause not in (Cause.NOISE, Cause.UNCLEAR, Cause.FORCE):
            self.dismiss_contact(f" It turned out that {tracker.cause.value}.")
        if learned and self.learning and self._restart_if_limits_are_too_low(learned[-1].block):
            return
        self._served.follow(before, tracker, learned)
        self.learned_blocks = learned if self.learning else []
        self._review_due |= int(tracker.model.seconds) != int(before.seconds)
        if self.spoiled or not self.ready:  # so readiness may be out of date
            self._review_readiness()

    def _review_health(self, motion: Motion) -> None:
        """Look at wear and readiness: once a second, at a sample that has no block to learn."""
        tracker = self._tracker
        before = self._tracker.model
        self._review_due = False
        tracker.model = with_baseline(before, settled_joints(before))
        entries = self.wear()
        tracker.model = with_wear_confirmed(tracker.model, entries, motion.velocity)
        self._reporter.compare_wear(self._time, entries)
        self._served.follow(before, tracker, [])
        self._review_readiness()

    def _restart_if_limits_are_too_low(self, block: Block) -> bool:
        """Start again with larger nominal errors if the effort limits are placeholders."""
        model = self._tracker.model
        unit = self.regressor.nominal_error
        if not 0.0 < model.seconds_moved < FIRST_MOTION:
            return False
        if (error := np.median(model.urdf_error(block) / unit)) > _RESCALE_THRESHOLD:
            self.adopt(
                Model.of_urdf(Regressor(self.robot, unit * error / _RESCALED_ERROR), model.rls)
            )
        return bool(error > _RESCALE_THRESHOLD)

    def _recover(self) -> None:
        """Go back to a sound model or to the URDF. The hyper-parameters may be at fault too."""
        sound = self._watchdog.take_sound_model()
        self.adopt(sound.configured(RLS) if sound else Model.of_urdf(self.regressor, RLS))

    def _review_readiness(self) -> None:
        """Report a change. A joint that has been known stays so, until another model is adopted."""
        if self.unready:
            known = dict(zip(self.robot.names, known_joints(self.model), strict=True))
            self.unready = [name for name in self.unready if not known[name]]
        reasons = [f"the set-up is wrong ({f.cause})" for f in self._findings if f.spoils_model]
        reasons += ["it is far worse than the URDF alone"] * self.spoiled
        reasons += ["its joints have not moved enough"] * bool(self.unready)
        self._reporter.compare_readiness(self._time, reasons)
