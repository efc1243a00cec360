"""Use each usable message, and count every other by its cause."""

from __future__ import annotations

import dataclasses
from collections import Counter, deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._common.events import Event
from dense_armor_ros._common.findings import MASSLESS, Finding
from dense_armor_ros._common.message import Message, as_date
from dense_armor_ros._robot.ranges import effort_error
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros._signals.repeats import stands_still
from dense_armor_ros._signals.velocity_guard import VELOCITY_CHECK
from dense_armor_ros._stream import loading
from dense_armor_ros._stream.base import Base
from dense_armor_ros._stream.joints import (
    driver_prefixes,
    effort_scales,
    urdf_frame,
)
from dense_armor_ros._stream.layout import Layout
from dense_armor_ros._stream.samples import SampleReader
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._stream.setup.clipping import (
    dead_band_findings,
    dead_joints,
    saturation_findings,
    stuck_findings,
)
from dense_armor_ros._stream.setup.corrections import SurveyedArm
from dense_armor_ros._stream.setup.diagnosis import Diagnosis, diagnose
from dense_armor_ros._stream.setup.supervisor import SETUP_CHECK, SetupSupervisor, Trust
from dense_armor_ros.arm._internal import Announcement, Estimator, Shadows, State, state_of
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim import RecursiveLeastSquares

ARM_SETTINGS = "joints", "joint_prefix", "effort_scale"
_RECENT = 250  # samples kept for diagnostics
_RECENT_SPACING = 0.018  # s between them
_UNSURVEYED = "warm_up", "repeated_stamp", "repeated_values", "base_unknown", "saturated"
_REVIEW_PERIOD = 0.25  # s between two comparisons with the last sound model
_GOOD_ERROR = 0.1  # of the effort: a learner that is nearer than this predicts well
_MOST_SPIKES = 0.1  # of all samples
_LARGEST_UNIT = 1e3  # times the largest effort in Nm, up to which an effort may be in another unit
_SETTLED = 250  # samples learned after which the set of joints is fixed
_SETTLED_MOTION = 5.0  # s that it also needs if a joint has no effort: at rest, zero may be true


class Pipeline:
    """A learner that takes messages: `predict`, and if that gives torques, `learn`.

    Attributes:
        input, base: Turn messages into samples of the arm, and into the motion of its base.
        estimator, shadows: The learner, and the optimizers beside it.
        setup: What the checks of the set-up have found, and the last sound model.
        effort: The latest effort in Nm, with NaN where it is missing.
        driven: Whether that effort was the drives', and not of an arm that its brakes hold.
        announced: What was announced with the latest sample, if anything.
        refusal: Why the latest sample that was out of range was refused.
        counts: Messages by their fate: `learned`, or the cause why not.
        recent: The URDF's, the predicted and the measured torque of the last few seconds.
    """

    def __init__(
        self, settings: Settings, urdf: str | None = None, load: Path | State | None = None
    ) -> None:
        """Build the learner from the settings, or from `urdf` in their place, and load a file."""
        self.settings = settings
        self.urdf = Urdf(urdf or settings.urdf)
        estimator, joints, self._loaded_findings = loading.start(self.urdf, settings, load)
        robot = estimator.robot
        loaded, weightless = (robot.names, []) if load else ((), robot.weightless_joints)
        layout = Layout(joints, settings.joint_prefix, loaded, weightless)
        self.input = SampleReader(layout, effort_scales(joints, settings))
        self.counts: Counter[str] = Counter()
        self.recent: deque[tuple[Vector, Vector, Vector]] = deque(maxlen=_RECENT)
        self.driven = True
        self.refusal = ""
        self.announced: Announcement | None = None
        self._loaded = load is not None
        self._prediction: Prediction | None = None
        self._last_announcement: Announcement | None = None
        self._new_announcement: Announcement | None = None
        self._recent_due = self._review_due = self._predicted_at = 0.0
        self._start(estimator)

    @property
    def names(self) -> list[str]:
        """The messages' names for the learner's joints; empty until they have been seen."""
        return self.input.layout.names

    @property
    def arm_known(self) -> bool:
        """Whether a checkpoint or the messages have told which joints there are."""
        layout = self.input.layout
        lacks_some = layout.awaited and len(layout.modelled) < len(layout.joints)
        may_change = lacks_some and not self.estimator.model.seconds_moved
        return self._loaded or bool(self.names and not may_change)

    @property
    def ready(self) -> bool:
        """Whether the model can be trusted."""
        return self.estimator.ready

    @property
    def has_announcements(self) -> bool:
        """Whether the cell has announced a part or a load."""
        return self._last_announcement is not None

    def state(self) -> State:
        """Return what a checkpoint holds, with how the arm is read and what is wrong with that."""
        self.setup.compare_with_sound_model()
        state = state_of(self.estimator)
        state.facts["arm_name"] = self.settings.arm_name or state.facts["arm_name"]
        if self.counts["learned"]:
            state.facts["data_time"] = as_date(self.input.clock.latest_stamp)
        state.facts["arm"] = {name: getattr(self.settings, name) for name in ARM_SETTINGS}
        found = [finding.message for finding in self.findings() if finding.spoils_model]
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

    def tf_frame(self, link: str) -> str:
        """Return the name that a link has in tf."""
        return self.settings.frame_prefix + self.driver_name(link)

    def begin_check(self) -> SurveyedArm:
        """Return what `diagnose` needs. It stays as it is while the stream goes on."""
        self.setup.begin_check()
        robot = self.estimator.robot
        return SurveyedArm(
            self.urdf.text,
            robot.names,
            self.names or robot.names,
            robot.gravity,
            robot.tip_frame,
            self.input.scales,
            self.setup.survey.moves(dead_joints(self.estimator)),
            both_signs=self.estimator.efforts.both_signs,
            has_imu=self.base.has_imu,
            predicts_well=self._predicts_well(),
        )

    def end_check(self, diagnosis: Diagnosis) -> None:
        """Take what `diagnose` has made of that."""
        was_faulty = self.setup.trust is Trust.FAULTY
        self.setup.end_check(diagnosis)
        if diagnosis.conclusive:
            self._loaded_findings = []
            self._is_checked = True
        is_faulty = self.setup.trust is Trust.FAULTY
        if is_faulty != was_faulty:
            self._go_back(SETUP_CHECK)
        self._report_findings()

    def check_setup(self) -> bool:
        """Do a whole check in this process, in about a second. Tell whether it was conclusive."""
        diagnosis = diagnose(self.begin_check())
        self.end_check(diagnosis)
        return diagnosis.conclusive

    def findings(self) -> list[Finding]:
        """Return what is known to be wrong with the set-up."""
        return self.estimator.with_own_findings(self._findings_of_stream())

    @property
    def awaits_check(self) -> bool:
        """Whether the model's fate hangs on a check of the set-up that is now due."""
        in_doubt = self.setup.trust is not Trust.TRUSTED or self._imu_is_unchecked
        return in_doubt and self.setup.check_is_due

    def apply(self, settings: Settings) -> None:
        """Take over the settings that can change between two samples."""
        self.settings = settings
        shadows = {name: settings.optimizers[name] for name in settings.shadows}
        if isinstance(rls := settings.optimizers["rls"], RecursiveLeastSquares):
            self.estimator.configure(rls)
        self.shadows.arrange(settings.chosen, shadows)
        self.estimator.set_learning(settings.learning)
        self.estimator.suspended = self.setup.trust is Trust.FAULTY
        axes = urdf_frame(self.urdf, settings.wrench_frame, settings.frame_prefix)
        self.estimator.options = dataclasses.replace(settings.options, wrench_frame=axes)
        self.input.interval = 1.0 / settings.max_rate if settings.max_rate else 0.0

    def reset(self) -> None:
        """Forget all that was learned."""
        self.estimator.reset()
        self.setup.forget()
        self._loaded_findings = []
        self._adopt(self.estimator)
        self.input.begin(self.estimator)
        self._last_announcement = self._new_announcement = None
        self._report_findings()

    def announce_load(self, mass: float, com: Sequence[float] | None, frame: str = "") -> None:
        """Take an announced load, from the next sample on.

        A centre in another frame than the tip's is left to be found from the data.
        """
        link = urdf_frame(self.urdf, frame, self.settings.frame_prefix)
        at_tip = link in ("", self.estimator.robot.tip_frame)
        centre = np.array(com, float) if com is not None and at_tip else None
        self._new_announcement = Announcement(mass, centre)

    def announce_part(self, mass: float) -> None:
        """Take the mass of the part that is held, from the next sample on."""
        self._new_announcement = Announcement(mass, of_part=True)

    def predict(self, message: Message) -> Vector | None:
        """Return the torques for a message, or None if it allows no prediction."""
        self.announced = None
        cause = self._take(message) or self.input.admit(message)
        self._message = message
        self._repeat = cause
        before = self._prediction
        if cause:
            return before.torque if before and cause == "repeated_stamp" else self._skip(cause)

        now = self.input.clock.time
        position, velocity = self.input.state(message)
        if self.input.velocity.has_failed:
            self._undo_velocity()
        held = velocity is None and self.input.repeats.held(now, position)
        if held and self._prediction and not stands_still(self._prediction.motion.velocity):
            return self._prediction.torque  # with no velocity, the learner would see a stop
        if self._new_announcement:
            self.announced = self._last_announcement = self._new_announcement
            self._new_announcement = None
            self.estimator.announce(*self.announced)
        base = self.base.advance(now - self._predicted_at)
        self._predicted_at = now
        try:
            self._prediction = self.estimator.predict(now, position, velocity, base)
        except SampleError as error:
            self.refusal = str(error)
            return self._skip("out_of_range" if np.isfinite(position).all() else "no_position")
        return self._prediction.torque

    def learn(self) -> bool:
        """Learn from the message just predicted, and tell whether it had a usable effort."""
        prediction = self._prediction
        estimator = self.estimator
        assert prediction is not None
        self.effort = effort = self.input.effort(self._message)
        size = dot(effort, effort)
        if not 0.0 < size < estimator.largest_effort:
            if (finite := np.isfinite(effort).all()) and size:
                self.refusal = str(effort_error(estimator.robot, effort))
                self._survey_in_other_units(prediction, size)
            self._skip("zero_effort" if not size else "out_of_range" if finite else "no_effort")
            return False

        now = self.input.clock.time
        motion = prediction.motion
        self.input.repeats.add(now, motion.position, effort)
        # Drivers often send a reading twice, and that is learned. Further copies in motion are not.
        copied = self.input.repeats.copies > 1 and not stands_still(motion.velocity)
        cause = self._repeat or ("repeated_values" if copied else self._observe(prediction, effort))
        self.counts[cause] += 1
        if cause not in _UNSURVEYED:
            self.setup.survey.add(now, motion, effort)
        if now >= self._review_due:
            self._review_due = now + _REVIEW_PERIOD
            self._review_trust()
        if self.driven and now >= self._recent_due:
            self._recent_due = now + _RECENT_SPACING
            self.recent.append((prediction.urdf, prediction.torque, effort))
        return True

    def _findings_of_stream(self) -> list[Finding]:
        return [
            *[MASSLESS] * self.urdf.massless,
            *self.input.velocity.check.findings(self.names),
            *dead_band_findings(self.estimator, self.names),
            *saturation_findings(self.estimator, self.names),
            *stuck_findings(self.estimator, self.names),
            *self.setup.findings,
        ]

    @property
    def _imu_is_unchecked(self) -> bool:
        return self.base.has_imu and not self._is_checked

    def _report_findings(self) -> None:
        self.estimator.report_findings(self._findings_of_stream(), self._imu_is_unchecked)

    def _predicts_well(self) -> bool:
        if not self.recent:
            return False
        _, predicted, measured = np.array(self.recent).swapaxes(0, 1)
        return bool(np.linalg.norm(measured - predicted) < _GOOD_ERROR * np.linalg.norm(measured))

    def _survey_in_other_units(self, prediction: Prediction, size: float) -> None:
        """Let the check see efforts that are out of range, if they are too many to be spikes."""
        often = self.counts["out_of_range"] > _MOST_SPIKES * self.counts.total()
        if often and size < _LARGEST_UNIT**2 * self.estimator.largest_effort:
            self.setup.survey.add(self.input.clock.time, prediction.motion, self.effort)

    def _take(self, message: Message) -> str | None:
        """Take all that a message holds beside the arm's sample. Say why it holds none, if so."""
        if message.load is not None:
            self.announce_load(message.load, message.load_com, message.load_frame)
        if message.part is not None:
            self.announce_part(message.part)
        cause = None
        layout = self.input.layout
        if layout.weightless and self._prediction and self._prediction.motion.moving:
            layout.notice_motion()
        if not layout.fits(message):
            has_moved = not layout.awaited or self.estimator.model.seconds_moved > _SETTLED_MOTION
            cause = layout.find(message, has_moved and self.counts["learned"] >= _SETTLED)
            if layout.modelled != self.estimator.robot.names:
                self._start(loading.fresh(self.urdf, self.settings, layout.modelled))
        self.base.take_joints(message)
        for imu_reading in message.imu:
            self.base.take_imu(imu_reading)
        if message.imu and self._imu_is_unchecked and not self.estimator.awaits_check:
            self._report_findings()
        return cause

    def _observe(self, prediction: Prediction, effort: Vector) -> str:
        estimator = self.estimator
        time = self.input.clock.elapsed
        cause = estimator.observe(time, prediction, effort, self.input.velocity.doubts)
        if estimator.learned_blocks:
            self.shadows.queue()
        self.driven = cause != "drives_off"
        return cause or "learned"

    def _skip(self, cause: str) -> Vector | None:
        self.counts[cause] += 1
        return None

    def _start(self, estimator: Estimator) -> None:
        """Begin with an arm of which nothing has been seen."""
        is_sound = self._loaded and not (self._loaded_findings or estimator.status.unready)
        self.setup = SetupSupervisor(estimator, is_sound)
        self._is_checked = is_sound
        self.base = Base(estimator.robot, self.settings)
        self._adopt(estimator)
        self.input.begin(estimator)
        self._report_findings()

    def _adopt(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.shadows = Shadows(estimator)
        self.apply(self.settings)
        self._prediction = None
        self.recent.clear()

    def _review_trust(self) -> None:
        """A model in doubt that has become far worse than the URDF learned a fault that is over."""
        setup = self.setup
        if setup.trust is Trust.IN_DOUBT and self.estimator.status.spoiled:
            self._go_back(SETUP_CHECK)
        setup.compare_with_sound_model()

    def _go_back(self, check: str) -> None:
        self.estimator.go_back(check)
        self._adopt(self.estimator)
        self._report_findings()
        self._new_announcement = self._new_announcement or self._last_announcement

    def _undo_velocity(self) -> None:
        """Undo what a wrong velocity has taught, and recount the samples it put out of range."""
        self._go_back(VELOCITY_CHECK)
        self.input.velocity.has_failed = False
        self.input.layout.names = self.names.copy()  # `Score` starts afresh when given a new list
        if rejected := self.counts.pop("out_of_range", 0):
            self.counts["wrong_velocity"] += rejected
