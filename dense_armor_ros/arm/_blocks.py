"""Gather samples into ticks, and ticks into the blocks that are judged and learned."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._differentiator import Motion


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
        last, signals: Each tick's last prediction, and contact detection's signal then.
        terms: The noise's terms for that prediction.
        seconds, duration: Each tick's length, and their sum.
        touched: Whether any of its samples was in a contact.
        means: Of the rows, the targets and the terms.
    """

    rows: Vector
    targets: Vector
    last: list[Prediction]
    signals: Vector
    terms: Vector
    seconds: Vector
    duration: float
    touched: bool
    means: list[Vector]

    @property
    def motion(self) -> Motion:
        """The state in the middle of the block."""
        return self.last[len(self.last) // 2].motion


class Blocker:
    """Takes samples, and now and then returns a block."""

    def __init__(self, terms: Callable[[Sequence[Prediction]], Vector]) -> None:
        """Start empty. `terms` gives the noise's terms."""
        self._terms = terms
        self._rows: Vector | float = 0.0  # this tick's sums, without its latest sample
        self._targets: Vector | float = 0.0
        self._ticks: list[tuple[Vector, Vector, Prediction, Vector, list[float], float]] = []
        self._count, self._tick_seconds, self._seconds = 0, 0.0, 0.0
        self._touched = self._averaged = False

    def add(
        self, sample: Prediction, target: Vector, signal: list[float], touched: bool, seconds: float
    ) -> Block | None:
        """Take in one sample. `target` is its effort less the URDF's torque."""
        self._touched |= touched
        self._tick_seconds += seconds
        if self._tick_seconds < c.TICK:
            self._rows += sample.rows
            self._targets += target
            self._count += 1
            return None
        rows, mean = sample.rows, target
        if self._count:
            rows, mean = (
                (a + b) / (self._count + 1) for a, b in ((self._rows, rows), (self._targets, mean))
            )
            self._rows, self._targets, self._count, self._averaged = 0.0, 0.0, 0, True
        self._ticks.append((rows, mean, sample, target, signal, self._tick_seconds))
        self._seconds, self._tick_seconds = self._seconds + self._tick_seconds, 0.0
        return self.close() if self._seconds >= c.BLOCK else None

    def close(self) -> Block | None:
        """Return the whole ticks so far, if there are any."""
        if not self._ticks:
            return None
        rows, targets, last, latest, signals, seconds = map(list, zip(*self._ticks, strict=True))
        if self._averaged:
            rows += [each.rows - mean for each, mean in zip(last, rows, strict=True)]
            targets += [each - mean for each, mean in zip(latest, targets, strict=True)]
        arrays = {
            "rows": np.array([each.T for each in rows]),
            "targets": np.array(targets),
            "terms": self._terms(last),
        }
        block = Block(
            **arrays,
            last=last,
            signals=np.array(signals),
            seconds=np.array(seconds),
            duration=self._seconds,
            touched=self._touched,
            means=[np.add.reduce(array[: len(last)]) / len(last) for array in arrays.values()],
        )
        self._ticks, self._seconds = [], 0.0
        self._touched = self._averaged = False
        return block
