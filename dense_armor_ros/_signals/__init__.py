"""From a driver's readings to clean signals: time steps, velocity and acceleration.

`clock` turns a driver's stamps into a time that only goes forward, and `steps` takes the jitter out
of it. `velocity_filter` removes single glitches, and `velocity_guard` replaces a velocity that is
wrong for good. `motion_filter` puts these together, and estimates the acceleration.
"""

from typing import NamedTuple

from dense_armor_ros._common.blas import Vector

LONGEST_STEP = 0.25
"""Seconds between two samples beyond which there is a gap: their difference is no derivative."""


class Mean(NamedTuple):
    """One window of `means`. It `follows` the window before, unless a gap lies between them."""

    time: float
    position: Vector
    value: Vector
    follows: bool
