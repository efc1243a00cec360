"""The arm as a force sensor: the contact's flag and events, the wrench, and its tare."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros.arm._forces.aliasing import Aliasing
from dense_armor_ros.arm._forces.contact import ContactDetector, cable_variance
from dense_armor_ros.arm._forces.joint_noise import variance_of_start
from dense_armor_ros.arm._forces.location import Touch, locate
from dense_armor_ros.arm._forces.wrench import TipWrench, Wrench, external_torque
from dense_armor_ros.arm._model.blocks import TICK, Block, Residuals
from dense_armor_ros.arm._model.equation import Equation, LowPass
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise import DETECTION

DELAY_TIMES_BANDWIDTH = 0.205  # s times Hz, for two equal stages and a fall of 3 dB
_CLEAR_FORCE = 6.5  # standard deviations from which a force in the wrench is a contact
_LOW_LEVEL = 0.6  # of that, below which a force neither starts a contact nor holds one
_TARE_RANGE = 0.05  # rad or m, over all joints, within which a tare holds


class Expectation(NamedTuple):
    """What the test for contact is told by the learning of blocks.

    Attributes:
        jump_stddev: By how much each parameter may be jumping, as after an announcement.
        weighing: Whether the estimate of the load is still being refined.
        site_odds: For each site, as the place of the present contact.
        force_lasts: Whether a moving arm surely has a force on it, which holds a contact's flag.
    """

    jump_stddev: Vector | None = None
    weighing: bool = False
    site_odds: Vector | float = 0.0
    force_lasts: bool = False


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
        aliasing: Has the doubt that too low a rate gives the next sample.
        tare: The block whose residual is taken off the wrench.
    """

    def __init__(self, model: Model, first: Equation, emit: Callable[[Event], None]) -> None:
        """Start with no contact, and from that interval."""
        self.model = model
        self.expectation = Expectation()
        self.detector = ContactDetector(model)
        self.aliasing = Aliasing(model.regressor.robot.size)
        self.tare: Block | None = None
        self._emit = emit
        self._sites = Sites(model.regressor.robot)
        self._contact: _Contact | None = None
        self._filter = LowPass(first)
        self._recent = first
        self._tip_wrench = functools.lru_cache(maxsize=3)(TipWrench)

    def take(self, equation: Equation, bandwidth: float) -> None:
        """Filter the next interval: with a bandwidth in Hz, or with 0 as the noise suggests."""
        self._filter.add(equation, self.delay(bandwidth))
        if not equation.seconds:  # the filters have started anew
            self.aliasing = Aliasing(len(equation.target))
        sample = equation.sample
        if not 0.0 < sample.motion.age - self._recent.sample.motion.age < TICK:
            self._recent = Equation(self._filter.output.table.copy(), sample, equation.seconds)
        position = sample.motion.position
        if self.tare and math.dist(self.tare.motion.position, position) > _TARE_RANGE:
            self.tare = None

    def delay(self, bandwidth: float) -> float:
        """Return the low-pass's delay in seconds."""
        return DELAY_TIMES_BANDWIDTH / bandwidth if bandwidth else self.model.noise.delay

    def test(
        self,
        time: float,
        equation: Equation,
        target: Vector | None,
        sensitivity: float,
        velocity_in_doubt: Callable[[], bool],
    ) -> Residuals:
        """Test the interval that was last taken for contact.

        If that ends with its only sample, `target` is this sample's effort less the URDF's torque.
        """
        jump_stddev, weighing, _, force_lasts = self.expectation
        detector = self.detector
        was_active = detector.active
        parameters = self.model.kalman.mean
        raw = equation.residual(parameters)
        filtered = self._filter.output.residual(parameters)
        if target is not None:
            self.aliasing.add(raw, target, equation.sample, equation.seconds, self.model.noise)
        level = self._level_of_wrench(filtered) if jump_stddev is None else 0.0
        if force_lasts and was_active:
            level = max(level, _LOW_LEVEL + 0.1) / (sensitivity or 1.0)
        latest = None if target is None else target - parameters.dot(equation.sample.rows)
        detector.test(
            self.model, self._filter.output, raw, sensitivity, jump_stddev, weighing, level, latest
        )
        if not detector.active:
            self._end_contact(time)
        elif was_active or not velocity_in_doubt():
            self._follow_contact(time)
        else:
            self.dismiss(time)
        return Residuals(raw, detector.signal, filtered)

    def dismiss(self, time: float, explained_by: str = "", explanation: str = "") -> None:
        """End any contact, because its cause has gone or is now part of the model."""
        self._end_contact(time, explained_by, explanation)
        self.detector = ContactDetector(self.model)

    def split(self, time: float) -> None:
        """End the present contact's event, since a further force has come. That gets its own."""
        self._end_contact(time)

    def wrench(self, model: Model, frame: int | None = None) -> Wrench:
        """Return the latest wrench on the tip by that model, in the tip's axes or in a frame's."""
        return self._tip_wrench(model, self.tare, frame).of(self._filter.output, self._recent)

    def external_torque(self, model: Model) -> Vector:
        """Return the latest torque that the surroundings exert on each joint, by that model."""
        return external_torque(model, self._filter.output, self.tare)

    def touch(self) -> Touch | None:
        """Return the likeliest place of a contact, and the force there."""
        return self._locate(self._sample, self.detector.signal) if self.detector.active else None

    @property
    def _sample(self) -> Prediction:
        return self._filter.output.sample

    def _level_of_wrench(self, residual: Vector) -> float:
        """Return the clearest force in the wrench, as a share of one that is a contact.

        A low level counts as zero. An upper bound shows that for most samples, at less cost.
        """
        untared = self._tip_wrench(self.model, None, None)
        if untared.noise.most_stddevs(self._filter.output, residual) < _LOW_LEVEL * _CLEAR_FORCE:
            return 0.0
        value, stddev = untared.of(self._filter.output, self._recent)
        if not self.detector.active:  # a brisk start must not raise the flag
            of_start = untared.spread(variance_of_start(self.model, self._sample))
            stddev = np.hypot(stddev, of_start)
        level: float = max(map(abs, (value / stddev).tolist()[:3])) / _CLEAR_FORCE
        return level if level >= _LOW_LEVEL else 0.0

    def _locate(self, sample: Prediction, signal: Vector) -> Touch:
        variance = self.model.noise.of(sample, DETECTION) + cable_variance(self.model)
        earlier = self.expectation.site_odds
        return locate(self._sites, sample.motion.position, signal, variance, earlier)

    def _follow_contact(self, time: float) -> None:
        force = math.hypot(*self.wrench(self.model).value[:3].tolist())
        before = self._contact
        if before is None or force > before.force:
            start = before.start if before else time
            self._contact = _Contact(start, force, self._sample, self.detector.signal)
        if before is None:
            link = self._locate(self._sample, self.detector.signal).link
            text = f"Something touches {link} with {force:.0f} N."
            self._emit(Event.of("contact", time, text, **self._fields(link, force)))

    def _end_contact(self, time: float, explained_by: str = "", explanation: str = "") -> None:
        if self._contact is None:
            return
        start, force, sample, signal = self._contact
        self._contact = None
        link = self._locate(sample, signal).link
        text = f"Something touched {link} for {time - start:.1f} s, with up to {force:.0f} N."
        event = Event.of("contact", start, text, time, **self._fields(link, force))
        if explained_by:
            event["message"] += f" It turned out that {explanation}."
            event["explained_by"] = explained_by
        self._emit(event)

    def _fields(self, link: str, force: float) -> dict[str, Any]:
        return {"link": link, "force": force, "on_wrist": link in self._sites.wrist}
