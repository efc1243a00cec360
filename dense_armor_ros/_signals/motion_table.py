"""The layout of a `Motion`'s arrays, as rows of one table with a column for each joint.

Compiled code pays for each array that it looks into, and so a sample has only this one.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.filters import FILTERS

POSITION, VELOCITY, STANDING, HYSTERESIS, ACCELERATIONS = 0, 1, 2, 3, 5  # the first row of each
ROWS = ACCELERATIONS + len(FILTERS)


def motion_table(
    position: Vector, velocity: Vector, hysteresis: Vector | float, accelerations: Vector | float
) -> Vector:
    """Return the table for a `Motion` in which no joint has stood for long."""
    table = np.empty((ROWS, len(position)))
    table[POSITION] = position
    table[VELOCITY] = velocity
    table[STANDING] = 0.0
    table[HYSTERESIS:ACCELERATIONS] = hysteresis
    table[ACCELERATIONS:] = accelerations
    return table
