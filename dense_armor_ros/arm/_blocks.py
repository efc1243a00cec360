"""Average samples into ticks of about 20 ms, and gather five of those into a block.

Whatever the sample rate, the learner then works on about 50 ticks and 10 blocks a second.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector
from dense_armor_ros.arm._motion import Motion

TICK = 0.017  # s: just under the period of 50 Hz, so that jitter merges no two samples there
BLOCK = 0.095  # s: just under five such periods


class Prediction(NamedTuple):
    """A sample's torque in Nm, and what went into it: the regressor and the mass matrix."""

    torque: Vector
    urdf: Vector
    motion: Motion
    rows: Vector
    inertia: Vector


class Block(NamedTuple):
    """A tenth of a second. Arrays are by tick and by joint, and `rows` then by parameter.

    A tick of a fast stream gives two sets of rows and targets: its mean, and after all the means,
    how its last sample departs from that. The second keeps noisy features from being trusted.

    Attributes:
        targets: The measured torque less the URDF's.
        last, signals: Each tick's last prediction, and the residual that was tested for contact.
        noise_terms: Those of `_noise`, for that prediction.
        seconds, duration: Each tick's length, and their sum.
        touched: Whether any of its samples was in a contact.
        mean_rows, mean_target: Over the whole block.
    """

    rows: Vector
    targets: Vector
    last: list[Prediction]
    signals: Vector
    noise_terms: Vector
    seconds: Vector
    duration: float
    touched: bool
    mean_rows: Vector
    mean_target: Vector

    @property
    def motion(self) -> Motion:
        """The state in the middle of the block."""
        return self.last[len(self.last) // 2].motion


class BlockBuilder:
    """Takes samples, and now and then returns a block."""

    def __init__(self, noise_terms: Callable[[Sequence[Prediction]], Vector]) -> None:
        """Start empty."""
        self._noise_terms = noise_terms
        self._rows: Vector | float = 0.0  # this tick's sums, without its latest sample
        self._targets: Vector | float = 0.0
        self._ticks: list[tuple[Vector, Vector, Prediction, Vector, list[float], float]] = []
        self._count, self._tick_seconds, self._seconds = 0, 0.0, 0.0
        self._touched = self._averaged = False

    def add(
        self, sample: Prediction, target: Vector, signal: list[float], touched: bool, seconds: float
    ) -> Block | None:
        """Take in one sample."""
        self._touched |= touched
        self._tick_seconds += seconds
        if self._tick_seconds < TICK:
            self._rows += sample.rows
            self._targets += target
            self._count += 1
            return None
        rows, mean = sample.rows, target
        if self._count:
            count = self._count + 1
            rows, mean = (self._rows + rows) / count, (self._targets + mean) / count
            self._rows, self._targets, self._count, self._averaged = 0.0, 0.0, 0, True
        self._ticks.append((rows, mean, sample, target, signal, self._tick_seconds))
        self._seconds, self._tick_seconds = self._seconds + self._tick_seconds, 0.0
        return self.close() if self._seconds >= BLOCK else None

    def close(self) -> Block | None:
        """Return the whole ticks so far, if there are any."""
        if not self._ticks:
            return None
        rows, targets, last, latest, signals, seconds = map(list, zip(*self._ticks, strict=True))
        means = np.add.reduce(rows).T / len(last), np.add.reduce(targets) / len(last)
        if self._averaged:
            rows += [each.rows - mean for each, mean in zip(last, rows, strict=True)]
            targets += [each - mean for each, mean in zip(latest, targets, strict=True)]
        arrays = np.array([each.T for each in rows]), np.array(targets)
        by_tick = np.array(signals), self._noise_terms(last), np.array(seconds)
        block = Block(*arrays, last, *by_tick, self._seconds, self._touched, *means)
        self._ticks, self._seconds, self._touched, self._averaged = [], 0.0, False, False
        return block
