"""The arm as a force sensor: the contact's flag and events, the wrench, and its tare."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._common.events import Event
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.contact import ContactDetector
from dense_armor_ros.arm._forces.wrench import Touch, Wrench, locate_touch
from dense_armor_ros.arm._forces.wrench_stream import WrenchStream
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise import LEARNING
from dense_armor_ros.arm._signals.motion import Prediction

_TEST_PERIOD = 0.0035  # s between two tests for contact, which is well within their smoothing
_CLEAR_FORCE = 6.5  # standard deviations from which a force in the wrench is a contact
_LOW_LEVEL = 0.6  # of that, below which a force neither starts a contact nor holds one
_TARE_RANGE = 0.05  # rad or m, over all joints, within which a tare holds


class Expectation(NamedTuple):
    """What the test for contact is told by the learning of blocks.

    Attributes:
        jump_stddev: By how much each parameter may be jumping, as after an announcement.
        weighing: Whether the estimate of the load is still being refined.
        site_odds: For each site, as the place of the present contact.
    """

    jump_stddev: Vector | None = None
    weighing: bool = False
    site_odds: Vector | float = 0.0


class _Contact(NamedTuple):
    start: float
    force: float
    sample: Prediction
    signal: Vector


class ForceSensor:
    """Reports a contact twice: as it starts, and with its end and its peak force once it is over.

    Attributes:
        model: The trusted model, against which residuals are taken.
        detector: Has the flag.
        tare: The block whose residual is taken off the wrench.
    """

    def __init__(self, model: Model, sample: Prediction, emit: Callable[[Event], None]) -> None:
        """Start with no contact, and with no force at that sample."""
        self.model = model
        self.expectation = Expectation()
        self.detector = ContactDetector(model)
        self.tare: Block | None = None
        self._emit = emit
        self._sites = Sites(model.regressor.robot)
        self._contact: _Contact | None = None
        self._stream = WrenchStream(sample)
        self._since_test = 0.0

    def take(self, sample: Prediction, target: Vector, step: float) -> None:
        """Take a sample, and its effort less the URDF's torque."""
        self._stream.take(sample, target, step, self._since_test + step >= _TEST_PERIOD)
        if self.tare and math.dist(self.tare.motion.position, sample.motion.position) > _TARE_RANGE:
            self.tare = None

    def test(
        self, time: float, step: float, sensitivity: float, velocity_in_doubt: Callable[[], bool]
    ) -> None:
        """Test the latest sample for contact, if a test is due."""
        self._since_test += step
        if self._since_test < _TEST_PERIOD:
            return
        jump_stddev, weighing, _ = self.expectation
        detector = self.detector
        was_active = detector.active
        sample = self._stream.sample
        residual = self._stream.residual(self.model)
        level = self._level_of_wrench(residual) if jump_stddev is None else 0.0
        step, self._since_test = self._since_test, 0.0
        detector.test(self.model, sample, residual, step, sensitivity, jump_stddev, weighing, level)
        if not detector.active:
            self._end_contact(time)
        elif was_active or not velocity_in_doubt():
            self._follow_contact(time)
        else:
            self.dismiss(time)

    def dismiss(self, time: float, explained_by: str = "", explanation: str = "") -> None:
        """End any contact, because its cause has gone or is now part of the model."""
        self._end_contact(time, explained_by, explanation)
        self.detector = ContactDetector(self.model)

    def wrench(self, model: Model) -> Wrench:
        """Return the latest sample's wrench on the tip, by that model."""
        return self._stream.wrench(model, self.tare)

    def touch(self) -> Touch | None:
        """Return the likeliest place of a contact, and the force there."""
        return (
            self._locate(self._stream.sample, self.detector.signal)
            if self.detector.active
            else None
        )

    def _level_of_wrench(self, residual: Vector) -> float:
        """Return the clearest force in the wrench, as a share of one that is a contact.

        A low level counts as zero. Two upper bounds show that for most samples, at less cost.
        """
        least = self.model.noise.lower_bound(self._stream.sample.motion.activity, LEARNING)
        if dot(residual, residual / least) < (_LOW_LEVEL * _CLEAR_FORCE) ** 2:
            return 0.0
        bound = self._stream.with_exact_model(self.model, residual)
        if bound and _level(bound) < _LOW_LEVEL:
            return 0.0
        level = _level(self._stream.wrench(self.model, None))
        return level if level >= _LOW_LEVEL else 0.0

    def _locate(self, sample: Prediction, signal: Vector) -> Touch:
        return locate_touch(self.model, self._sites, self.expectation.site_odds, sample, signal)

    def _follow_contact(self, time: float) -> None:
        force = math.hypot(*self.wrench(self.model).value[:3].tolist())
        before = self._contact
        if before is None or force > before.force:
            start = before.start if before else time
            self._contact = _Contact(start, force, self._stream.sample, self.detector.signal)
        if before is None:
            link = self._locate(self._stream.sample, self.detector.signal).link
            text = f"Something touches {link} with {force:.0f} N."
            self._emit(Event.of("contact", time, text, link=link, force=force))

    def _end_contact(self, time: float, explained_by: str = "", explanation: str = "") -> None:
        if self._contact is None:
            return
        start, force, sample, signal = self._contact
        self._contact = None
        link = self._locate(sample, signal).link
        text = f"Something touched {link} for {time - start:.1f} s, with up to {force:.0f} N."
        event = Event.of("contact", start, text, time, link=link, force=force)
        if explained_by:
            event["message"] += f" It turned out that {explanation}."
            event["explained_by"] = explained_by
        self._emit(event)


def _level(wrench: Wrench) -> float:
    in_stddevs: list[float] = (wrench.value / wrench.stddev).tolist()
    return max(map(abs, in_stddevs[:3])) / _CLEAR_FORCE
