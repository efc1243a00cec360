"""Ticks, each of which averages about 20 ms of samples, and blocks of five ticks.

Whatever the sample rate, the learner then works on about 50 ticks and 10 blocks a second.
"""

from __future__ import annotations

from typing import NamedTuple

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._signals.motion import Motion, Prediction

TICK = 0.017  # s: just under the period of 50 Hz, so that jitter merges no two samples there
BLOCK = 0.095  # s: just under five such periods


class Tick(NamedTuple):
    """The means over a tick, and then what belongs to its last sample. Rows are by joint."""

    rows: Vector
    target: Vector
    seconds: float
    last: Prediction
    rows_departure: Vector
    target_departure: Vector
    signal: Vector
    noise_terms: Vector


class Block(NamedTuple):
    """A tenth of a second. Arrays are by tick and by joint, and `rows` then by parameter.

    A tick of a fast stream gives two sets of rows and targets: its mean, and after all the means,
    how its last sample departs from that. The second keeps noisy features from being trusted.

    Attributes:
        targets: The measured torque less the URDF's.
        last, signals: Each tick's last prediction, and the residual that was tested for contact.
        noise_terms: Those of `noise.py`, for that prediction.
        seconds, duration: Each tick's length, and their sum.
        touched: Whether any of its samples was in a contact.
        mean_rows, mean_target, mean_noise_terms: Over the whole block.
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
    mean_noise_terms: Vector

    @property
    def motion(self) -> Motion:
        """The state in the middle of the block."""
        return self.last[len(self.last) // 2].motion

    @property
    def doubt(self) -> Vector | float:
        """The mean of the samples' own variances."""
        return sum(each.doubt for each in self.last) / len(self.last)
