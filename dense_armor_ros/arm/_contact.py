"""Flag a contact when the innovation stays beyond what noise, friction and the model explain."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._blas import add_to_diagonal, dot, inverse_root
from dense_armor_ros.arm._differentiator import Motion


def _between(pair: tuple[float, float], activity: float) -> float:
    return pair[0] + activity * (pair[1] - pair[0])


def _mahalanobis(signal: list[float], covariance: Vector) -> float:
    whiten = inverse_root(covariance)
    return 0.0 if whiten is None else math.hypot(*whiten.dot(signal).tolist())


def _timed(seconds: float, holds: bool, step: float) -> float:
    """Return the time since the first sample in which something held, or -1 if it does not."""
    return (seconds + step if seconds >= 0.0 else 0.0) if holds else -1.0


class ContactDetector:
    """A chi-squared test with persistence and hysteresis, on the smoothed innovation.

    A standing joint's friction is anywhere within its stiction band. So at rest the test follows
    that friction, and takes the innovation from there.

    Attributes:
        active: Whether the arm is being touched.
        signal: The latest innovation as it was tested, in Nm.
        friction: Each joint's friction in Nm, and the most that it may be.
        floor: The least variance of any joint's torque.
    """

    def __init__(self, unit: Vector) -> None:
        """Start with no contact."""
        self.floor = (c.LEAST_TORQUE * unit.max()) ** 2
        self._threshold = math.sqrt(len(unit)) + c.THRESHOLD
        self.friction = 0.0 * unit, 0.0 * unit
        self.release()

    def release(self) -> None:
        """End any contact, because its cause has gone or is now part of the model."""
        self.signal = self._smoothed = self._stiction = [0.0] * len(self.friction[0])
        self.active, self._peak = False, 0.0
        self._beyond, self._above, self._below = -1.0, -1.0, 0.0

    def update(
        self,
        innovation: list[float],
        motion: Motion,
        step: float,
        least: list[list[float]],
        sensitivity: float,
        covariance: Callable[[Vector], Vector],
    ) -> None:
        """Test one sample.

        `covariance` gives the innovation's, plus a diagonal. That is costly, so the lower bound
        `least[0] + least[1] * activity` is tried first.
        """
        activity = motion.activity
        keep = math.exp(-step / _between(c.SMOOTHING, activity))
        self._smoothed = [new + keep * (old - new) for old, new in zip(self._smoothed, innovation)]
        self.signal = signal = self._less_stiction(activity, step)
        self._peak *= math.exp(-2.0 * step / c.RING_DOWN[self.active])
        common = self.floor + c.REBOUND**2 * self._peak
        scale, onset, bound = sensitivity / self._threshold, _between(c.ONSET, activity), 0.0
        for torque, at_rest, in_motion in zip(signal, *least):
            bound += torque * torque / (common + at_rest + in_motion * activity)
        level = scale * math.sqrt(bound)
        if level > onset or level > c.RELEASE:  # rare, and what follows can only lower it
            whole = covariance(common + self.stuck(motion.velocity))
            level = scale * _mahalanobis(signal, whole)
            self._beyond = _timed(self._beyond, level > onset, step)
            if level > onset and not self.active:
                add_to_diagonal(whole, self._self_driven(motion.velocity))
                level = scale * _mahalanobis(signal, whole)
            self._above = _timed(self._above, level > onset, step)
        else:
            self._beyond = self._above = -1.0

        if level > (c.RELEASE if self.active and not self._below else 1.0):
            self.active, self._below = self.active or bool(self._above >= c.PERSISTENCE), 0.0
        else:
            self._below += step
            self.active = self.active and self._below < c.HOLD
        if self.active:
            self._peak = max(self._peak, math.hypot(*signal) ** 2)

    def _less_stiction(self, activity: float, step: float) -> list[float]:
        if activity == 1.0:
            self._stiction = [0.0] * len(self._smoothed)
            return self._smoothed
        keep = math.exp(-step / c.STICTION_MEMORY[1 if self.active and not self._below else 0])
        fade, followed, signal = (1.0 - activity) ** (step / c.SETTLING), [], []
        for own, stiction, band in zip(self._smoothed, self._stiction, self.friction[1].tolist()):
            within = own if -band < own < band else math.copysign(band, own)
            stiction = fade * (within + keep * (stiction - within))
            followed.append(stiction)
            signal.append(own - stiction if abs(own - stiction) < abs(own) else own)
        self._stiction = followed
        return signal

    def stuck(self, velocity: Vector) -> Vector:
        """Return the variance of each joint's friction from being at rest, or nearly."""
        return (c.STICTION * c.SHARP * self.friction[0] / (c.SHARP + abs(velocity))) ** 2

    def _self_driven(self, velocity: Vector) -> Vector:
        """Return the variance of what slow joints may be doing by themselves.

        An arm that is pushed gives way, whereas one that sets off moves along its torque. That
        torque comes first, the motion next, and the acceleration's estimate last. By then, only
        friction is left to be unsure of.
        """
        signal, slow = np.array(self.signal), 1.0 / (1.0 + (velocity / c.MOVING) ** 2)
        along = np.sign(signal) * velocity
        if self._beyond > c.START[1]:
            return ((along > c.SETTING_OFF) * slow * self.friction[1]) ** 2
        edge = -c.GIVING_WAY if self._beyond < c.START[0] else c.SETTING_OFF
        driving = dot(signal, velocity) > c.SETTING_OFF * math.sqrt(dot(signal, signal))
        return (
            c.SELF_DRIVEN * np.maximum((along > edge) * slow, driving * slow.min()) * signal
        ) ** 2
