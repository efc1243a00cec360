"""Time, and samples that are repeated or lost.

`clock` turns a driver's stamps into a time that only goes forward, and `losses` counts what they
show to be missing. `steps` takes the jitter out of that time. `repeats` tells an old reading under
a new stamp. `means` averages over short windows.
"""

from typing import NamedTuple

from dense_armor_ros._blas import Vector

LONGEST_STEP = 0.25
"""Seconds between two samples beyond which there is a gap: their difference is no derivative."""


class Mean(NamedTuple):
    """One window of `means`. It `follows` the window before, unless a gap lies between them."""

    time: float
    position: Vector
    value: Vector
    follows: bool
