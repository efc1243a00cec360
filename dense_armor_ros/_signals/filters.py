"""The low-pass filters, each of which gives an estimate of the acceleration.

Each is a chain of first-order low-passes, y += (1 - exp(-step / T)) (x - y), on the difference of
the velocity or on the second difference of the position. `filter_bank.py` runs them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector

OF_VELOCITY, OF_POSITION = range(2)


class Filter(NamedTuple):
    """A filter's input, its time constants in s, and its worst noise in speed limits a second."""

    source: int
    time_constants: tuple[float, ...]
    noise: float = 0.35


FILTERS = {
    "main": Filter(OF_VELOCITY, (0.005, 0.005), 0.0),
    "unfiltered": Filter(OF_VELOCITY, (), 3.0),
    "4 ms": Filter(OF_VELOCITY, (0.004,), 0.7),
    "12 ms": Filter(OF_VELOCITY, (0.012,)),
    "12 ms twice": Filter(OF_VELOCITY, (0.012, 0.012)),
    "35 ms": Filter(OF_VELOCITY, (0.035,)),
    "35 ms twice": Filter(OF_VELOCITY, (0.035, 0.035)),
    "100 ms twice": Filter(OF_VELOCITY, (0.1, 0.1)),
    "100 ms": Filter(OF_VELOCITY, (0.1,)),
    "position, 4 ms": Filter(OF_POSITION, (0.004,), 30.0),
    "position, 10 ms": Filter(OF_POSITION, (0.01,), 12.0),
    "position, 40 ms": Filter(OF_POSITION, (0.04,), 3.0),
}
"""In the order of `Motion.accelerations`. They are part of the checkpoint's format."""


def picking(name: str) -> Vector:
    """Return the weights that pick one filter's row out of `Motion.accelerations`."""
    return np.eye(len(FILTERS))[list(FILTERS).index(name)]
