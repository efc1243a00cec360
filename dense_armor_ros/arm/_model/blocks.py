"""Blocks of 0.1 s, in which the arm is judged and learned, whatever the sample rate.

A block has the mean of the arm's equation. Over so long a time the velocity's noise is all but gone
from the acceleration, and noise in a regressor would shrink its parameter. It also keeps one sample
of each 20 ms, a *tick*, from which the noise and the predictions' look ahead are learned.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector, add_scaled
from dense_armor_ros._signals.friction import SHARP_SPEED
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros.arm._model.equation import Equation
from dense_armor_ros.arm._model.noise_terms import squared_terms

TICK = 0.017  # s: just under the period of 50 Hz, so that jitter merges no two samples there
BLOCK = 0.095  # s: just under five such periods


class Residuals(NamedTuple):
    """A sample's residual: unfiltered, as it is tested for contact, and as the wrench has it."""

    raw: Vector
    tested: Vector
    filtered: Vector


@dataclass(frozen=True, eq=False)
class Block:
    """Arrays are by tick where they have ticks, then by joint, and `rows` then by parameter.

    Attributes:
        rows, target, gain: The mean of each part of the `Equation`.
        samples, sample_targets: Each tick's last prediction, and its effort less the URDF's torque.
        residuals, noise_terms: Those of these samples.
        seconds, duration, interval: Each tick's length; their sum; the length of an interval.
        touched: Whether any of its samples was in a contact.
    """

    rows: Vector
    target: Vector
    gain: Vector
    samples: list[Prediction]
    sample_targets: Vector
    residuals: Residuals
    noise_terms: Vector
    seconds: Vector
    duration: float
    interval: float
    touched: bool

    @cached_property
    def middle(self) -> Prediction:
        """The sample in the middle of the block."""
        return self.samples[(len(self.samples) - 1) // 2]

    @cached_property
    def motion(self) -> Motion:
        """The state of that sample."""
        return self.middle.motion

    @cached_property
    def velocities(self) -> Vector:
        """Those of the `samples`."""
        return np.array([each.motion.velocity for each in self.samples])

    @cached_property
    def sample_rows(self) -> Vector:
        """The regressor of each of the `samples`."""
        return np.array([each.rows.T for each in self.samples])

    @cached_property
    def mean_noise_terms(self) -> Vector:
        """The mean of the `noise_terms`."""
        return self.noise_terms.sum(axis=0) / len(self.samples)

    @cached_property
    def sliding(self) -> Vector:
        """1 for a joint that slides one way throughout, and 0 for one that stands or reverses."""
        velocities = self.velocities
        slowest = np.maximum(np.maximum(velocities.min(axis=0), -velocities.max(axis=0)), 0.0)
        return slowest**2 / (slowest**2 + SHARP_SPEED**2)

    @cached_property
    def doubt(self) -> Vector | float:
        """The mean of the samples' own variances."""
        return sum(each.doubt for each in self.samples) / len(self.samples)


class BlockBuilder:
    """Takes the equation's intervals, and now and then returns a block."""

    _ticks: list[tuple[Prediction, Vector, Residuals, float]]
    _sum: Vector
    _intervals: int
    _seconds: float
    _tick_end: float
    _touched: bool

    def __init__(self, speed_limit: Vector) -> None:
        """Start empty."""
        self._speed_limit = speed_limit
        self._start()

    def add(
        self, equation: Equation, target: Vector, residuals: Residuals, touched: bool
    ) -> Block | None:
        """Take an interval, and the effort of its last sample less the URDF's torque."""
        if self._intervals:
            add_scaled(self._sum, equation.table, equation.seconds)
        else:
            self._sum = equation.seconds * equation.table
        self._intervals += 1
        self._seconds += equation.seconds
        self._touched |= touched
        if self._seconds - self._tick_end < TICK:
            return None
        self._ticks.append((equation.sample, target, residuals, self._seconds - self._tick_end))
        self._tick_end = self._seconds
        return self.close() if self._seconds >= BLOCK else None

    def close(self) -> Block | None:
        """Return all so far, if that is at least a tick."""
        if not self._ticks:
            return None
        samples, targets, residuals, seconds = zip(*self._ticks, strict=True)
        mean = Equation(self._sum / self._seconds, samples[-1], self._seconds)
        terms = [squared_terms(each, self._speed_limit) for each in samples]
        block = Block(
            mean.rows.T,
            mean.target,
            mean.gain,
            list(samples),
            np.array(targets),
            Residuals(*np.array(residuals).swapaxes(0, 1)),
            np.array(terms),
            np.array(seconds),
            self._seconds,
            self._seconds / self._intervals,
            self._touched,
        )
        self._start()
        return block

    def _start(self) -> None:
        self._ticks = []
        self._intervals = 0
        self._seconds = self._tick_end = 0.0
        self._touched = False
