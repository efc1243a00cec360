"""The steps of one sample, behind `ArmLearner`, the node and `torques`. Start reading here.

    predict:  sample -> `MotionFilter` -> `Snapshot.predict` -> torque
    observe:  effort -> `Gate.clean` -> `ForceSensor.test` -> `BlockBuilder`
              for each full block:      `steps.observed`, `steps.judged`
              at the samples after it:  `steps.learned`, and once a second `HealthMonitor`

A block is about 0.1 s of samples. This class only passes results from one owner to the next. Only
samples and commands change the state; reading it does not.
"""

from __future__ import annotations

import math
import secrets
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._common.events import Event
from dense_armor_ros._common.findings import IMU_MISSES_MOTION, MOVING_BASE, Finding
from dense_armor_ros._common.threads import on_one_thread
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._robot.carrier import axes_of
from dense_armor_ros._robot.model import NOMINAL_ERROR, Robot
from dense_armor_ros._robot.ranges import ABSURD, effort_error, load_problem
from dense_armor_ros._signals import LONGEST_STEP
from dense_armor_ros._signals.gate import EffortLimits, Gate
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros._signals.motion_filter import MotionFilter
from dense_armor_ros._signals.mount import Mount
from dense_armor_ros.arm._forces.location import Touch
from dense_armor_ros.arm._forces.payload import Payload, light_load
from dense_armor_ros.arm._forces.sensor import ForceSensor
from dense_armor_ros.arm._forces.wrench import Wrench
from dense_armor_ros.arm._health.monitor import HealthMonitor
from dense_armor_ros.arm._health.signatures import Signatures, SignatureTracker
from dense_armor_ros.arm._health.watchdog import Watchdog
from dense_armor_ros.arm._health.wear import Wear, with_baseline
from dense_armor_ros.arm._learning import startup, steps
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.history import History, Saved
from dense_armor_ros.arm._learning.hypotheses import Load
from dense_armor_ros.arm._learning.load import LoadState
from dense_armor_ros.arm._learning.observation import Observation
from dense_armor_ros.arm._learning.steps import LEAST_WEIGHT, LearnedBlock, Learning
from dense_armor_ros.arm._learning.verdicts import LEAST_PART, load_event
from dense_armor_ros.arm._model.blocks import TICK, Block, BlockBuilder
from dense_armor_ros.arm._model.descent import Descent
from dense_armor_ros.arm._model.equation import Equation, EquationBuilder
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._options import Options
from dense_armor_ros.arm._served import ServedModel
from dense_armor_ros.arm._status import Status
from dense_armor_ros.optim import Optimizer, RecursiveLeastSquares
from dense_armor_ros.optim._presets import RLS

_MOST_EVENTS = 10_000  # that wait for a program that never takes any; the oldest are dropped
_WATCHDOG = "watchdog"


class Estimator:
    """Takes arrays of the right shape.

    Attributes:
        gate, sensor, served, health: The owners of cleaning, forces, outputs and health.
        state: That of the learning of blocks.
        suspended: While True, no block is judged or learned, as under a wrong set-up.
        latest: The latest prediction.
        learned_blocks: Those that the latest `observe` has learned, for others to learn from too.
        origin: Which arm this is. Of a loaded model also the Unix time that its data ends with,
            and the runs that it comes from, each with the samples that were learned by its end.
        run: Tells this run from others that go on from the same model.
        learned: Samples that have been learned from.
        base: Whether the base has been seen to move, and else how it stands.
    """

    sensor: ForceSensor
    learned_blocks: list[LearnedBlock]
    largest_effort: float
    origin: dict[str, Any]
    _equations: EquationBuilder
    _blocks: BlockBuilder
    _unjudged: Block | Observation | None
    _is_rough: bool
    _wrench: Wrench | None
    _wrench_model: Model
    _review_due: bool

    def __init__(self, robot: Robot, optimizer: Optimizer) -> None:
        """Start from the URDF."""
        self.robot = robot
        self.options = Options()
        self.suspended = False
        self.base = Mount(robot)
        self._events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self._reported_findings: list[Finding] = []
        self.gate = Gate(robot)
        self.health = HealthMonitor(robot.size, self._events.append)
        rls = optimizer if isinstance(optimizer, RecursiveLeastSquares) else RLS
        model = Model.of_urdf(Regressor(robot), rls)
        self.origin = {"arm_id": model.lineage, "arm_name": "", "data_time": None, "runs": {}}
        self.run = secrets.token_hex(4)
        self.served = ServedModel(model)
        self.state = Learning.of(History.of(model))
        self.learned = 0
        self._start(Saved(model, model), None)
        self.use(optimizer)

    def predict(
        self, time: float, position: Vector, velocity: Vector | None, base: BaseMotion | None = None
    ) -> Prediction:
        """Take the next sample. Its velocity must not be changed afterwards."""
        if self.state.base_moves:
            base = (base or self.robot.fixed_base).in_doubt()
        motion = self._motion.update(float(time), position, velocity, base)
        self.latest = sample = self.served.snapshot.predict(motion)
        self.health.gears.by_angle.add_to(sample)
        self.sensor.aliasing.add_to(sample)
        return sample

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
        if not time - self.gate.time <= LONGEST_STEP:
            self._begin(time)
        sensor = self.sensor
        clean = self.gate.clean(time, sample, effort, sensor.detector.active)
        sample, target, step, silent, unusable, resumes = clean
        repeated = not step and sample.motion.age > 0.0
        equation = None if repeated else self._equations.add(sample, target, step, silent)
        if equation:
            sensor.take(equation, self.options.wrench_bandwidth)
            self._renew_wrench()
        self.learned_blocks = []
        if unusable:
            self.end_contact()
            return unusable
        if resumes:
            self._resume()
        if repeated:
            return "repeated_values"

        motion = sample.motion
        can_detect = startup.can_detect_contact(sensor.model, motion)
        if equation and equation.seconds:
            sensitivity = self.options.contact_sensitivity * can_detect
            own = target if step > 0.5 * equation.seconds else None
            residuals = sensor.test(time, equation, own, sensitivity, velocity_in_doubt)
            block = self._blocks.add(equation, target, residuals, self.contact)
            self._unjudged = block or self._unjudged
        if self.suspended:
            self._unjudged = None
        else:
            gears = self.health.gears
            if can_detect and motion.base_is_known:
                unexplained = sensor.detector.active or self._is_rough
                gears.add(sensor.model, sample, target, step, unexplained)
            is_due = self.state.due or self._review_due or gears.reading_is_due
            # In a fast stream, the samples within an interval have time to spare.
            if (self._unjudged or is_due) and not (equation and step < 0.5 * equation.seconds):
                self._work_on_blocks(motion, all_at_once=step >= TICK)
                if equation:
                    self._renew_wrench()
        cause = self._why_not_learned(motion)
        self.learned += cause is None
        return cause

    def announce(self, mass: float | None, com: Vector | None, of_part: bool = False) -> None:
        """Take the mass of the part, or of the whole load; with None or -1, only that it changes.

        What this arm could not carry counts as a mistake, and the load is weighed instead.
        """
        mass, com, _ = Announcement.of(mass, com, of_part)
        self._finish_judging()
        state = self.state
        if doubt := load_problem(self.robot, mass, com):
            state = state._replace(load=state.load.complained(f"{doubt}. It is weighed instead"))
            mass = None if load_problem(self.robot, mass, None) else mass
            com = None
        said = Announcement(mass, com, of_part)
        state, events = steps.announced(state, said, max(self.gate.time, 0.0), self.options)
        self._events.extend(events)
        if state.history is not self.state.history:  # the samples so far were of another load
            self._blocks = BlockBuilder(self.robot.speed_limit)
        self._take(state)

    def end_contact(self) -> None:
        """End any contact now, because the samples do."""
        self.sensor.dismiss(self.gate.time)

    def expect_no_change(self) -> None:
        """Take a residual after the next gap for a force, and not for offsets zeroed anew."""
        self._unchanged_in_gap = True

    def release_part(self) -> None:
        """Go back to the empty tool, with no event, since the next run is to start with none."""
        if self.served.trusted.part[0] > 0.0:
            self._change_models(Model.without_part)

    def tare(self) -> bool:
        """Zero the wrench until the arm moves away. Tell whether there have been samples to use."""
        self.sensor.tare = self._latest_block
        self._wrench = None
        return self._latest_block is not None

    def set_baseline(self) -> int:
        """Take every joint that is known as it is now, and return how many there are."""
        known = self.state.history.trusted.known_joints
        self._change_models(lambda model: with_baseline(model, known))
        self.health.gears.set_baseline()
        return int(known.sum())

    def report_findings(self, findings: Iterable[Finding], awaits_check: bool = False) -> None:
        """Take all that others know to be wrong with the set-up, and whether more may come."""
        self.health.awaits_check = awaits_check
        self._reported_findings = list(findings)
        self.health.take_findings(self.gate.time, self.with_own_findings(self._reported_findings))
        self.health.review_readiness(self.gate.time, self.model)

    def take_events(self) -> list[Event]:
        """Return the events since the last call. There are none before the first sample."""
        if not self._events or self.gate.time == -math.inf:
            return []
        return [self._events.popleft() for _ in range(len(self._events))]

    def use(self, optimizer: Optimizer, descent: Descent | None = None) -> None:
        """Change the optimizer, or go over to one that has been learning, with no jump."""
        if isinstance(optimizer, RecursiveLeastSquares):
            self.configure(optimizer)
        self.served.use(optimizer, descent)

    def configure(self, rls: RecursiveLeastSquares) -> None:
        """Set the Kalman filter's hyper-parameters, whichever optimizer serves."""
        if rls != self.model.rls:
            self._change_models(lambda model: model.configured(rls))

    def set_learning(self, learning: bool) -> None:
        """Let the outputs follow what is learned, or else only the changes of the load."""
        if learning and not self.served.learning:
            self._take(
                self.state._replace(history=self.state.history.trusting(*self.served.models))
            )
            self.gate.interrupted = True
        elif self.served.learning and not learning:
            self.flush()
        self.served.learning = bool(learning)

    def flush(self) -> None:
        """Learn the latest samples now, without waiting to see whether a contact follows them."""
        if self.served.learning and not self.suspended:
            self._finish_judging()
            self._unjudged = self._blocks.close()
            self._finish_judging()
            self.state = steps.flushed(self.state, self.options)
            while self.state.due:
                self._learn()
            for _ in range(self.robot.size):
                self._read_gear()

    def reset(self) -> None:
        """Forget all that was learned and seen. The settings stay."""
        self.learned = 0
        self.base = Mount(self.robot)
        self.health.watchdog = Watchdog()
        self.health.gears = SignatureTracker(Signatures.empty(self.robot.size))
        self.gate.forget()
        self.state = Learning.of(History.of(self.model))
        self.adopt(Model.of_urdf(Regressor(self.robot), self.model.rls))

    def adopt(
        self, model: Model, descent: Descent | None = None, trusted: Model | None = None
    ) -> None:
        """Go on from a model, with the filters at their start."""
        self.end_contact()
        self._start(Saved(trusted or model, model), descent)

    def mark(self, check: str) -> None:
        """Note the models that a check of the stream or the set-up is about to judge."""
        self.state = self.state._replace(
            history=self.state.history.with_mark(check, self.served.models)
        )

    def vouch(self, check: str) -> None:
        """Take the verdict of a check that the models which it has marked are sound."""
        self.state = self.state._replace(history=self.state.history.with_verdict(check))

    def vouched(self, check: str) -> Model | None:
        """Return the latest model that a check has found sound, if there is one."""
        saved = self.state.history.vouched.get(check)
        return saved.latest if saved else None

    def go_back(self, check: str) -> None:
        """Take the verdict of a check that all is wrong since the models that it vouched for."""
        before = self.payload.mass
        urdf = Model.of_urdf(self.model.regressor, self.model.rls)
        trusted, latest = self.state.history.vouched.get(check, (urdf, urdf))
        had_part = self.served.trusted.part[0]
        self.adopt(latest, None, trusted)
        self.mark(check)
        if abs(trusted.part[0] - had_part) > self.state.resolution:
            self._events.append(load_event(self.gate.time, before, trusted))

    def wrench(self) -> Wrench:
        """Return the latest residual as a wrench on the tip."""
        if self._wrench is None:
            self._wrench = self.sensor.wrench(self._wrench_model, self._wrench_frame)
        return self._wrench

    def external_torque(self) -> Vector:
        """Return the latest torque that the surroundings exert on each joint."""
        return self.sensor.external_torque(self._wrench_model)

    def touch(self) -> Touch | None:
        """Return the likeliest place of a contact, and the force there."""
        return self.sensor.touch()

    def stddev(self) -> Vector:
        """Return the expected standard deviation of the latest prediction's residual, in Nm."""
        return np.sqrt(self.served.snapshot.variance(self.latest))

    def wear(self) -> list[Wear]:
        """Compare the arm with its baseline."""
        return self.health.wear(self.state.history.trusted, self.options.wear_threshold)

    def with_own_findings(self, findings: list[Finding]) -> list[Finding]:
        """Add what the learner itself has found wrong with the set-up."""
        if not self.state.base_moves or any(each.spoils_model for each in findings):
            return findings
        base = self.latest.motion.base
        return [*findings, IMU_MISSES_MOTION if base and base.from_imu else MOVING_BASE]

    @property
    def awaits_check(self) -> bool:
        """Whether the model is not ready until the set-up has been checked."""
        return self.health.awaits_check

    @property
    def efforts(self) -> EffortLimits:
        """What has been seen of how the driver clips, rounds or holds its efforts."""
        return self.gate.limits()

    @property
    def options(self) -> Options:
        """The settings. Setting them raises SettingError if they do not fit this arm."""
        return self._options

    @options.setter
    def options(self, options: Options) -> None:
        name = options.wrench_frame
        self._wrench_frame = axes_of(self.robot, name) if name else None
        self._options = options
        self._wrench = None

    @property
    def model(self) -> Model:
        """The model behind the predictions."""
        return self.served.snapshot.model

    @property
    def physical_model(self) -> Model:
        """The model for feed-forward, reports and exports: the trusted one, once it is of use."""
        trusted = self.served.trusted
        return trusted if trusted.known_joints.all() else self.model

    @property
    def payload(self) -> Payload:
        """The load at the tip."""
        return Payload.of(self.served.trusted.load)

    @property
    def wrench_delay(self) -> float:
        """The seconds by which the wrench's low-pass lags."""
        return self.sensor.delay(self.options.wrench_bandwidth)

    @property
    def signatures(self) -> Signatures:
        """The joints' ripple, vibration and friction by angle."""
        return self.health.gears.signatures

    @property
    def ready(self) -> bool:
        """Whether the model can be trusted."""
        return self.health.ready

    @property
    def status(self) -> Status:
        """How learning goes."""
        served, load, watchdog = self.served, self.state.load, self.health.watchdog
        return Status(
            served.optimizer,
            served.learning,
            self.health.unready,
            watchdog.failed,
            watchdog.recoveries,
            served.rollbacks,
            load.found,
            self.state.arm_changes,
            load.wrong,
            load.error,
            self.state.contact_seconds,
        )

    @property
    def least_part(self) -> float:
        """The mass in kg of the lightest part that can be told from none, in the present pose."""
        return LEAST_PART * self.state.resolution

    @property
    def is_loaded(self) -> bool:
        """Whether a part is held, or the tool weighs more than the URDF's errors can look like."""
        return bool(self.served.trusted.part[0] > 0.0 or self.payload.mass > light_load(self.robot))

    @property
    def contact(self) -> bool:
        """Whether something touched the arm at the latest effort. It holds while none comes."""
        return self.sensor.detector.active

    def _start(self, models: Saved, descent: Descent | None) -> None:
        old = self.state
        load = old.load._replace(change=None, unconfirmed=LoadState().unconfirmed)
        self.state = Learning.of(old.history.trusting(*models))._replace(load=load)
        self._has_run = False
        self.served.start(models, descent)
        self.gate.restart()
        self._motion = MotionFilter(self.robot)
        self._blocks = BlockBuilder(self.robot.speed_limit)
        self._latest_block: Block | None = None
        self._unjudged = None
        self._review_due = self._unchanged_in_gap = self._is_rough = False
        self.learned_blocks = []
        largest = ABSURD / NOMINAL_ERROR * models.latest.regressor.nominal_error
        self.largest_effort = dot(largest, largest)
        zeros = np.zeros(self.robot.size)
        first = self.served.snapshot.predict(Motion.exact(zeros, zeros, zeros))
        self.latest = Prediction(zeros, zeros, first.motion, 0.0 * first.rows, first.inertia)
        regressor = models.latest.regressor
        nothing = Equation(np.zeros((regressor.size + 2, self.robot.size)), self.latest, 0.0)
        nothing.gain[:] = 1.0
        self._equations = EquationBuilder(regressor)
        self._equations.use(models.trusted.kalman.mean)
        self.sensor = ForceSensor(models.trusted, nothing, self._events.append)
        self._renew_wrench()
        self.health.unready = list(self.robot.names)
        self.health.review_readiness(self.gate.time, self.model)

    def _renew_wrench(self) -> None:
        """Take a new interval. Within one, the wrench stays as it is, whatever is learned."""
        self._wrench_model = self.served.trusted
        self._wrench = None

    def _begin(self, time: float) -> None:
        """Take the first sample of all, or the first after a gap."""
        start = self.gate.time
        if start == -math.inf:
            for event in self._events:
                event["start"] = time
            return
        self._unchanged_in_gap |= self.contact
        self.end_contact()
        text = f"No usable joint states came for {time - start:.1f} s."
        self._events.append(Event.of("gap", start, text, time, seconds=time - start))

    def _resume(self) -> None:
        """Go on after a gap, or after the drives were off."""
        if not self.served.learning:
            self.served.change(Model.after_stop)
        time, is_first = self.gate.time, not self._has_run
        self._take(steps.restarted(self.state, time, self._unchanged_in_gap, is_first))
        self._renew_wrench()
        self._has_run = True
        self._unchanged_in_gap = False
        self._unjudged = None
        self._blocks = BlockBuilder(self.robot.speed_limit)

    @on_one_thread
    def _work_on_blocks(self, motion: Motion, all_at_once: bool) -> None:
        """Do one job at each sample of a fast stream, so that no step is long."""
        waiting = self._unjudged
        if waiting:
            self._go_on_judging()
            if all_at_once:
                self._finish_judging()
        elif self.state.due:
            self._learn()
        elif self._review_due:
            self._review_health(motion)
        elif self.health.gears.reading_is_due:
            self._read_gear()
        while all_at_once and self.state.due:
            self._learn()
        if all_at_once and not (isinstance(waiting, Block) and len(waiting.samples) > 1):
            if self._review_due:
                self._review_health(motion)
            elif self.health.gears.reading_is_due:
                self._read_gear()

    def _read_gear(self) -> None:
        self.health.gears.read_next(self.state.history.trusted, self.served.learning)

    def _finish_judging(self) -> None:
        while self._unjudged:
            self._go_on_judging()

    def _go_on_judging(self) -> None:
        """Take a full block's residual, and at the next call decide on its cause."""
        waiting, self._unjudged = self._unjudged, None
        if isinstance(waiting, Block):
            self._observe_block(waiting)
        elif waiting:
            self._judge(waiting)

    def _observe_block(self, block: Block) -> None:
        self._latest_block = block
        self._is_rough = self.model.noise.is_rough(block)
        self.base.add((each.motion.base for each in block.samples), block.duration)
        if not (self.state.base_moves or block.samples[-1].motion.base_is_known):
            self._take(steps.held(self.state))
        elif self.state.base_moves or self._passes_watchdog(block):
            self.state, self._unjudged = steps.observed(self.state, block)

    def _judge(self, observation: Observation) -> None:
        was_moving = self.state.base_moves
        state, events = steps.judged(self.state, observation, self.gate.time, self.options)
        self._take(state)
        if why := state.explanation:
            self.sensor.dismiss(self.gate.time, why.name.lower(), why.value)
        elif state.new_force:
            self.sensor.split(self.gate.time)
        self._review_due |= not state.since_arm_change
        self._events.extend(events)
        if state.base_moves != was_moving:
            self.report_findings(self._reported_findings, self.awaits_check)
        if self.health.watchdog.failed or not self.health.ready:  # so readiness may be out of date
            self.health.review_readiness(self.gate.time, self.model)

    def _passes_watchdog(self, block: Block) -> bool:
        """Go back to a sound model, if the present one is far worse than the URDF."""
        verdict = self.health.watchdog.verdict(self.served.snapshot, block)
        if verdict:
            if _WATCHDOG not in self.state.history.marked:
                self.mark(_WATCHDOG)
            self.vouch(_WATCHDOG)
            self.mark(_WATCHDOG)
        elif verdict is not None and self.served.learning:
            self.health.watchdog.recover()
            self.go_back(_WATCHDOG)
            self.configure(RLS)  # the hyper-parameters may be at fault too
            # Should that model fail too, the next is the URDF.
            self.state = self.state._replace(history=self.state.history.without(_WATCHDOG))
            return False
        return True

    def _learn(self) -> None:
        state, learned = steps.learned(self.state)
        if state.history is self.state.history:  # the block is only half learned
            self.state = state
            return
        if learned and self.served.learning:
            if rescaled := startup.rescaled(learned.after, learned.block):
                self.adopt(rescaled)
                return
            self.learned_blocks.append(learned)
        if learned:
            self._review_due |= int(learned.after.seconds) != int(learned.before.seconds)
        self._take(state, learned)

    def _review_health(self, motion: Motion) -> None:
        self._review_due = False
        time = self.gate.time
        threshold = self.options.wear_threshold
        history = self.health.review_wear(time, self.state.history, motion.velocity, threshold)
        self._take(self.state._replace(history=history))
        self.health.review_readiness(time, self.model)

    def _take(self, state: Learning, learned: LearnedBlock | None = None) -> None:
        """Go on from a new state of the learning, and pass it on."""
        self.state = state
        self.served.follow(state, learned)
        self.sensor.model = state.history.trusted
        self._equations.use(state.history.trusted.kalman.mean)
        self.sensor.expectation = steps.expectation(state, self.options)

    def _change_models(self, change: Callable[[Model], Model]) -> None:
        if not self.served.learning:
            self.served.change(change)
        self._take(self.state._replace(history=self.state.history.changed(change)))

    def _why_not_learned(self, motion: Motion) -> str | None:
        if self.suspended or not self.served.learning:
            return "learning_off"
        if not motion.base_is_known:
            return "base_unknown"
        if self.gate.saturation.active:
            return "saturated"
        if self.sensor.detector.active:
            return "contact"
        if not self.state.is_free:
            return "contact" if self.state.bank.best.load is Load.SAME else "load_change"
        return "at_rest" if motion.weight <= LEAST_WEIGHT else None
