"""Find friction that a joint has in only one part of its travel.

Friction acts against the motion both ways, whereas a weight, a cable or a steady push acts one way.
So a place has only as much further friction as the lesser of its two directions shows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector

_FEWEST_PASSES = 3.0  # each way
_WIDEST = 8  # bins, or 0.2 rad, within which the friction must fall to half, on both sides


class Hump(NamedTuple):
    """The greatest further friction in Nm, its place in turns, and the bins that it covers."""

    friction: float
    turns: float
    bins: slice


def profile(friction: Vector, passes: Vector) -> Vector:
    """Take one joint's sums. Return the friction beyond the usual, and 0 where it is not known."""
    known = passes.min(axis=0) >= _FEWEST_PASSES
    if not known.any():
        return np.zeros(len(known))
    least = friction.min(axis=0)
    return (least - np.percentile(least[known], 30) + 1e-12) * known


def highest_hump(now: Vector, baseline: Vector) -> Hump | None:
    """Return the highest rise of a profile, if the joint has been seen to run freely beside it."""
    rise = now - np.maximum(baseline, 0.0)
    peak = int(rise.argmax())
    free = np.flatnonzero((now != 0.0) & (rise < 0.5 * rise[peak])) - peak
    below = free[(free < 0) & (free >= -_WIDEST)]
    above = free[(free > 0) & (free <= _WIDEST)]
    if not (len(below) and len(above) and rise[peak] > 0.0):
        return None
    own = np.arange(peak + below.max() + 1, peak + above.min())
    middle = np.average(own + 0.5, weights=np.maximum(rise[own], 0.0))
    margin = max(len(own), _WIDEST // 2)  # a hump that still grows is seen too narrow
    bins = slice(max(own[0] - margin, 0), own[-1] + margin + 1)
    return Hump(rise.item(peak), float(middle) / len(now), bins)
