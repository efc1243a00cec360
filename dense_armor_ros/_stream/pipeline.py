"""Use each usable message, and count every other by its cause."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._common.events import Event
from dense_armor_ros._common.findings import MASSLESS, Finding
from dense_armor_ros._common.message import Message
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.ranges import effort_error
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.checkpoints.archive import read_state, reading
from dense_armor_ros._storage.checkpoints.saving import check_same_robot
from dense_armor_ros._stream.joints import (
    Layout,
    arm_joints,
    driver_prefixes,
    effort_scales,
    urdf_frame,
)
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._stream.setup.dead_band import dead_band_findings, dead_joints
from dense_armor_ros._stream.setup.diagnosis import Diagnosis, SurveyedArm, diagnose
from dense_armor_ros._stream.setup.supervisor import SetupSupervisor, Trust
from dense_armor_ros._stream.shadows import Shadows
from dense_armor_ros.arm._internal import (
    Clock,
    Estimator,
    Prediction,
    Repeats,
    State,
    VelocityGuard,
    restore,
    restore_into,
    stands_still,
    state_of,
)
from dense_armor_ros.errors import CheckpointError, SampleError
from dense_armor_ros.optim import RecursiveLeastSquares

ARM_SETTINGS = "joints", "joint_prefix", "effort_scale"
_RECENT = 250  # samples kept for diagnostics
_RECENT_SPACING = 0.018  # s between them
_UNSURVEYED = "warm_up", "repeated_stamp", "repeated_values"
_REVIEW_PERIOD = 0.25  # s between two comparisons with the last sound model
_SETTLED = 250  # samples learned after which the set of joints is fixed


class Pipeline:
    """A learner that takes messages: `predict`, and if that gives torques, `learn`.

    Attributes:
        estimator, shadows: The learner, and the optimizers beside it.
        effort: The latest effort in Nm, with NaN where it is missing.
        driven: Whether that effort was the drives', and not of an arm that its brakes hold.
        announced: The mass that was announced with the latest sample, if any.
        refusal: Why the latest sample that was out of range was refused.
        interval: The least time between two samples used, from `max_rate`.
        counts: Messages by their fate: `learned`, or the cause why not.
        recent: The URDF's, the predicted and the measured torque of the last few seconds.
        setup: What the checks of the set-up have found, and the last sound model.
    """

    def __init__(
        self, settings: Settings, urdf: str | None = None, load: Path | None = None
    ) -> None:
        """Build the learner from the settings, or from `urdf` in their place, and load a file."""
        self.settings = settings
        self.urdf = Urdf(urdf or settings.urdf)
        self.joints = arm_joints(self.urdf, settings)
        self._scales = effort_scales(self.joints, settings)
        self.clock = Clock()
        self.repeats = Repeats()
        self.counts: Counter[str] = Counter()
        self.recent: deque[tuple[Vector, Vector, Vector]] = deque(maxlen=_RECENT)
        self.driven = True
        self.refusal = ""
        self._due = self._recent_due = -math.inf
        self._prediction: Prediction | None = None
        self._load: tuple[float, Vector | None] | None = None
        self.announced: float | None = None
        self._load_taken = True
        self._loaded = load is not None

        self._loaded_findings: list[str] = []
        self._review_due = 0.0
        estimator = self._loaded_from(load) if load else self._fresh(self.joints)
        loaded = estimator.robot.names if load else ()
        self.layout = Layout(self.joints, settings.joint_prefix, loaded)
        self._start(estimator)

    @property
    def names(self) -> list[str]:
        """The messages' names for the learner's joints; empty until they have been seen."""
        return self.layout.names

    @property
    def arm_known(self) -> bool:
        """Whether a message or a checkpoint has told which joints there are."""
        return bool(self.names) or self._loaded

    @property
    def ready(self) -> bool:
        """Whether the model can be trusted."""
        return self.estimator.health.ready

    def state(self) -> State:
        """Return what a checkpoint holds, with how the arm is read and what is wrong with that."""
        self.setup.compare_with_sound_model()
        state = state_of(self.estimator)
        state.facts["arm"] = {name: getattr(self.settings, name) for name in ARM_SETTINGS}
        found = [finding.message for finding in self.setup.findings if finding.spoils_model]
        state.facts["findings"] = found or self._loaded_findings
        state.facts["in_doubt"] = self.setup.trust is Trust.IN_DOUBT
        return state

    def take_events(self) -> list[Event]:
        """Return the events since the last call, in seconds from the first sample."""
        events = self.estimator.take_events()
        for event in events:
            for key in event.keys() & {"link", "joint"}:
                name = self.driver_name(event[key])
                event["message"] = event.message.replace(event[key], name)
                event[key] = name
        return events

    def driver_name(self, name: str) -> str:
        """Return a link's or a joint's name with the driver's prefix, such as `fr3_`."""
        ours, theirs = driver_prefixes(self.estimator.robot.names, self.names)
        return theirs + name[len(ours) :] if name.startswith(ours) else name

    def begin_check(self) -> SurveyedArm:
        """Return what `diagnose` needs. It stays as it is while the stream goes on."""
        self.setup.begin_check()
        robot = self.estimator.robot
        moves = self.setup.survey.moves(dead_joints(self.estimator))
        facts = robot.names, self.names or robot.names, robot.gravity, robot.tip_frame
        return SurveyedArm(self.urdf.text, *facts, self._scales, moves)

    def end_check(self, diagnosis: Diagnosis) -> None:
        """Take what `diagnose` has made of that."""
        was_faulty = self.setup.trust is Trust.FAULTY
        self.setup.end_check(diagnosis)
        if diagnosis.conclusive:
            self._loaded_findings = []
        is_faulty = self.setup.trust is Trust.FAULTY
        if is_faulty != was_faulty:
            assert self.setup.sound
            self._go_back_to(self.setup.sound)
        self.estimator.report_findings(self.findings())

    def check_setup(self) -> None:
        """Do a whole check in this process, which takes about a second."""
        self.end_check(diagnose(self.begin_check()))

    def findings(self) -> list[Finding]:
        """Return what is known to be wrong with the set-up."""
        massless = [MASSLESS] * self.urdf.massless
        velocity = self.velocity.check.findings(self.names)
        return [
            *massless,
            *velocity,
            *dead_band_findings(self.estimator, self.names),
            *self.setup.findings,
        ]

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can change between two samples."""
        self.settings = settings
        shadows = {name: settings.optimizers[name] for name in settings.shadows}
        if isinstance(rls := settings.optimizers["rls"], RecursiveLeastSquares):
            self.estimator.configure(rls)
        self.shadows.arrange(settings.chosen, shadows)
        self.estimator.set_learning(settings.learning)
        self.estimator.suspended = self.setup.trust is Trust.FAULTY
        self.estimator.options = settings.options
        self.interval = 1.0 / settings.max_rate if settings.max_rate else 0.0

    def reset(self) -> None:
        """Forget all that was learned."""
        self.estimator.reset()
        self.setup.forget()
        self._loaded_findings = []
        self._adopt(self.estimator)
        self.velocity = self._new_guard()
        self._load = None
        self._load_taken = True
        self.estimator.report_findings(self.findings())

    def announce(self, mass: float, com: Sequence[float] | None, frame: str = "") -> None:
        """Take an announced load, from the next sample on.

        A centre in another frame than the tip's is left to be found from the data.
        """
        usable = com is not None and urdf_frame(self.urdf, frame) in (
            "",
            self.estimator.robot.tip_frame,
        )
        self._load = mass, np.array(com, float) if usable else None
        self._load_taken = False

    def predict(self, message: Message) -> Vector | None:
        """Return the torques for a message, or None if it allows no prediction."""
        if message.load is not None:
            self.announce(message.load, message.load_com, message.load_frame)
        layout = self.layout
        clock = self.clock
        self.announced = None
        if message.names != layout.seen:
            cause = layout.find(message.names, self.counts["learned"] >= _SETTLED)
            if layout.modelled != self.estimator.robot.names:
                self._start(self._fresh(layout.modelled))
            if cause:
                return self._skip(cause)
        self._message = message
        self._repeat = cause = clock.tick(message.stamp, message.arrival)
        if cause:
            if cause == "repeated_stamp" and self._prediction:
                return self._prediction.torque
            return self._skip(cause)
        if self.interval:
            if clock.time < self._due - 0.5 * clock.period:
                return self._skip("max_rate")
            self._due = max(self._due, clock.time - 0.5 * self.interval) + self.interval
        if len(message.position) < self.layout.length:
            return self._skip("no_position")

        position = np.asarray(message.position, np.float64)[layout.index]
        reported = None
        if len(message.velocity) >= layout.length:
            reported = np.asarray(message.velocity, np.float64)[layout.index]
        velocity = self.velocity.usable(clock.time, position, reported)
        if self.velocity.rollback_state:
            self._roll_back(self.velocity.rollback_state)
        held = velocity is None and self.repeats.held(clock.time, position)
        if held and self._prediction and not stands_still(self._prediction.motion.velocity):
            return self._prediction.torque  # with no velocity, the learner would see a stop
        if self._load and not self._load_taken:
            self._load_taken = True
            self.announced = self._load[0]
            self.estimator.announce(*self._load)
        try:
            self._prediction = self.estimator.predict(clock.time, position, velocity)
        except SampleError as error:
            self.refusal = str(error)
            return self._skip("out_of_range" if np.isfinite(position).all() else "no_position")
        return self._prediction.torque

    def learn(self) -> bool:
        """Learn from the message just predicted, and tell whether it had a usable effort."""
        prediction = self._prediction
        estimator = self.estimator
        reported = self._message.effort
        assert prediction is not None
        if len(reported) < self.layout.length:
            self.effort = np.full(len(self.names), math.nan)
        else:
            self.effort = np.asarray(reported, np.float64)[self.layout.index]
        if self._scale is not None:
            self.effort *= self._scale
        effort = self.effort
        size = dot(self.effort, self.effort)
        if not 0.0 < size < estimator.largest_effort:
            if (finite := np.isfinite(effort).all()) and size:
                self.refusal = str(effort_error(estimator.robot, effort))
            self._skip("zero_effort" if not size else "out_of_range" if finite else "no_effort")
            return False

        now = self.clock.time
        position = prediction.motion.position
        self.repeats.add(now, position, effort)
        # Drivers often send a reading twice, and that is learned. Further copies in motion are not.
        copied = self.repeats.copies > 1 and not stands_still(prediction.motion.velocity)
        cause = self._repeat or ("repeated_values" if copied else None)
        if not cause:
            served = estimator.served.snapshot
            doubts = self.velocity.doubts
            cause = estimator.observe(self.clock.elapsed, prediction, effort, doubts) or "learned"
            if estimator.learned_blocks:
                self.shadows.queue(estimator.learned_blocks, served.parameters)
            self.driven = cause != "drives_off"
        self.counts[cause] += 1
        if cause not in _UNSURVEYED:
            self.setup.survey.add(now, position, effort)
        if now >= self._review_due:
            self._review_due = now + _REVIEW_PERIOD
            self._review_trust()
        if self.driven and now >= self._recent_due:
            self._recent_due = now + _RECENT_SPACING
            self.recent.append((prediction.urdf, prediction.torque, effort))
        return True

    def _skip(self, cause: str) -> Vector | None:
        self.counts[cause] += 1
        return None

    def _robot(self, joints: Sequence[str], tip_frame: str = "") -> Robot:
        settings = self.settings
        return Robot(
            self.urdf,
            joints,
            settings.gravity,
            urdf_frame(self.urdf, settings.tip_frame) or tip_frame,
        )

    def _fresh(self, joints: Sequence[str]) -> Estimator:
        return Estimator(self._robot(joints), self.settings.chosen)

    def _loaded_from(self, path: Path) -> Estimator:
        with reading(path):
            state = read_state(path)
            stored = state.robot()
            self._loaded_findings = list(state.facts.get("findings", ()))
            scale = list(state.facts.get("arm", {}).get("effort_scale", self.settings.effort_scale))
            if not np.allclose(scale or 1.0, self.settings.effort_scale or 1.0):
                raise CheckpointError(
                    f"checkpoint '{path}' was learned with effort_scale {scale}: "
                    "use that, or choose another file"
                )
        joints = stored.names
        tip_frame = stored.tip_frame
        joints = joints if set(joints) <= set(self.joints) else self.joints
        robot = self._robot(joints, tip_frame if tip_frame in self.urdf.text else "")
        check_same_robot(stored, robot, path)
        with reading(path):
            return restore(state, robot)

    def _start(self, estimator: Estimator) -> None:
        """Begin with an arm of which nothing has been seen."""
        is_sound = self._loaded and not (self._loaded_findings or estimator.health.unready)
        self.setup = SetupSupervisor(estimator, is_sound)
        self._adopt(estimator)
        self.velocity = self._new_guard()
        estimator.report_findings(self.findings())
        scale = np.array([self._scales[joint] for joint in estimator.robot.names])
        self._scale = None if (scale == 1.0).all() else scale

    def _new_guard(self) -> VelocityGuard[State]:
        return VelocityGuard(self.estimator.robot, lambda: state_of(self.estimator))

    def _adopt(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.shadows = Shadows(estimator)
        self.apply(self.settings)
        self._prediction = None
        self.recent.clear()

    def _review_trust(self) -> None:
        """A model in doubt that has become far worse than the URDF learned a fault that is over."""
        setup = self.setup
        if setup.sound and setup.trust is Trust.IN_DOUBT and self.estimator.health.watchdog.failed:
            self._go_back_to(setup.sound)
        setup.compare_with_sound_model()

    def _go_back_to(self, state: State) -> None:
        restore_into(self.estimator, state)
        self._adopt(self.estimator)
        self.estimator.report_findings(self.findings())
        self._load_taken = False

    def _roll_back(self, state: State) -> None:
        """Undo what a wrong velocity has taught, and recount the samples it put out of range."""
        self._go_back_to(state)
        self.velocity.rollback_state = None
        self.layout.names = self.names.copy()  # `Score` starts afresh when given a new list
        if rejected := self.counts.pop("out_of_range", 0):
            self.counts["wrong_velocity"] += rejected
