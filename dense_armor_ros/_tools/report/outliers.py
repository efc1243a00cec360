"""Find the joint that stands out among checkpoints: of one arm over time, or of a fleet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._tools.report.figures import Figures
from dense_armor_ros.arm._internal import KNOWN, OFFSET_SCALE


class Outlier(NamedTuple):
    """The value that is farthest from the median, and its checkpoint's place in the list."""

    joint: str
    quantity: str
    place: int
    value: float
    median: float


def outliers(arms: Sequence[Figures], unit: Vector, threshold: float) -> list[Outlier]:
    """Return at most one for friction and one for the offset. `unit` is the nominal errors."""
    found = (list(_spreads(arms, unit, name, threshold)) for name in ("coulomb", "offset"))
    return [max(spreads)[1] for spreads in found if spreads]


def _spreads(
    arms: Sequence[Figures], unit: Vector, quantity: str, threshold: float
) -> Iterator[tuple[float, Outlier]]:
    """Yield the joints whose extremes differ by more than the threshold and their uncertainty.

    Values that are not determined have no say. A wrist's offset is held to the arm's mean scale,
    since it trades against the load.
    """
    for joint, nominal in zip(arms[0], unit, strict=True):
        places = [place for place, arm in enumerate(arms) if arm[joint][quantity].determined]
        if not places:
            continue
        value, stddev, _ = np.array([arms[place][joint][quantity] for place in places]).T
        low = value.argmin()
        high = value.argmax()
        median = float(np.median(value))
        friction = max(value[low], KNOWN * nominal)
        scale = friction if quantity == "coulomb" else OFFSET_SCALE * max(nominal, unit.mean())
        spread = value[high] - value[low]
        if spread > max(threshold * scale, 2.0 * np.hypot(stddev[low], stddev[high])):
            far = max(low, high, key=lambda end: (round(abs(value[end] - median), 9), end))
            yield spread / scale, Outlier(joint, quantity, places[far], float(value[far]), median)
