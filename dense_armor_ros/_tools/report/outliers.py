"""Find the joint that stands out among checkpoints: of one arm over time, or of a fleet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._tools.report.figures import Figures
from dense_armor_ros._tools.report.learned import Learned
from dense_armor_ros.arm._internal import KNOWN, OFFSET_SCALE, growth

_SAME_LINE = 0.03  # of a line's order: how far apart two checkpoints may place it


class Outlier(NamedTuple):
    """The value that is farthest from the median, and its checkpoint's place in the list.

    Attributes:
        order: Of a line of the `ripple`, in cycles a turn. Its median is that of the others.
    """

    joint: str
    quantity: str
    place: int
    value: float
    median: float
    order: float | None = None

    def sentence(self, checkpoint: str) -> str:
        """Put it in words."""
        names = {"coulomb": "Coulomb friction", "offset": "offset"}
        what = names.get(self.quantity) or f"ripple at {self.order:.0f} cycles a turn"
        return (
            f"{self.joint} stands out: its {what} is {self.value:.3f} Nm in '{checkpoint}', "
            f"against a median of {self.median:.3f}"
        )


def outliers(checkpoints: Sequence[Learned], threshold: float) -> list[Outlier]:
    """Return at most one for friction, one for the offset, and one for each joint's ripple."""
    arms = [each.figures for each in checkpoints]
    unit = checkpoints[0].model.regressor.nominal_error
    found = [list(_spreads(arms, unit, name, threshold)) for name in ("coulomb", "offset")]
    found += [list(_grown_lines(checkpoints, joint)) for joint in range(len(unit))]
    return [max(candidates)[1] for candidates in found if candidates]


def _grown_lines(checkpoints: Sequence[Learned], joint: int) -> Iterator[tuple[float, Outlier]]:
    """Yield the lines that the node would warn of, if the other checkpoints were the baseline."""
    regressor = checkpoints[0].model.regressor
    spectra = np.array([each.signatures.spectrum_of(joint) for each in checkpoints])
    measured = np.flatnonzero(spectra.any(axis=1))
    for place, each in enumerate(checkpoints):
        others = spectra[measured[measured != place]]
        for line in each.signatures.lines_of(joint) if len(others) else ():
            order, amplitude = line["order"], line["amplitude"]
            near = abs(np.arange(others.shape[1]) - order) <= 2.0 + _SAME_LINE * order
            median = float(np.median(others[:, near].max(axis=1)))
            if (severity := growth(amplitude, median, regressor.nominal_error[joint])) > 1.0:
                name = regressor.robot.names[joint]
                yield severity, Outlier(name, "ripple", place, amplitude, median, order)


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
