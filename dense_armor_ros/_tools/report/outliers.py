"""Find the joints that stand out: against the arm's own first checkpoint, or against like arms.

A severity is a change over the least that is reported, so that all quantities can be ranked.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._tools.report.learned import Learned, histories
from dense_armor_ros.arm._internal import Wear

_SAME_LINE = 0.03  # of a line's order: how far apart two checkpoints may place it
_MOST_WARMTH = 1.5  # factor by which all of an arm's friction may differ, as it warms up


class Outlier(NamedTuple):
    """A joint's value in the checkpoint at some place in the list, and the median of its peers.

    Attributes:
        order: Of a line of the `ripple`, in cycles a turn.
        since: In one arm's history, the places from the first that showed it to the last.
    """

    joint: str
    quantity: str
    place: int
    value: float
    median: float
    order: float | None = None
    severity: float = 0.0
    since: tuple[int, ...] = ()


def outliers(checkpoints: Sequence[Learned], threshold: float) -> list[Outlier]:
    """Return all that stand out in each arm's latest checkpoint, the worst first."""
    sound = [[p for p in places if not checkpoints[p].faults] for places in histories(checkpoints)]
    found: dict[tuple[int, str, str], Outlier] = {}
    for places in filter(None, sound):
        latest = places[-1]
        peers = [own[-1] for own in sound if own and own is not places]
        peers = [peer for peer in peers if are_alike(checkpoints[latest], checkpoints[peer])]
        of_fleet = _against(checkpoints, latest, peers, threshold)
        for mark in [*sorted(of_fleet, key=_severity), *_risen(checkpoints, places, threshold)]:
            found[latest, mark.joint, mark.quantity] = mark
    return sorted(found.values(), key=_severity, reverse=True)


def are_alike(first: Learned, second: Learned) -> bool:
    """Tell whether two checkpoints have the same URDF, as far as it matters."""
    ours, theirs = (each.model.regressor.robot for each in (first, second))
    return ours.urdf.text == theirs.urdf.text or ours.moves_like(theirs)


def ripple_at(checkpoint: Learned, joint: int, order: float) -> float | None:
    """Return the amplitude near an order, or None if the checkpoint has no spectrum."""
    spectrum = checkpoint.signatures.spectrum_of(joint)
    near = abs(np.arange(len(spectrum)) - order) <= 2.0 + _SAME_LINE * order
    return float(spectrum[near].max()) if spectrum.any() else None


def _severity(mark: Outlier) -> float:
    return mark.severity


def _risen(checkpoints: Sequence[Learned], places: list[int], threshold: float) -> list[Outlier]:
    """Compare each quantity with the first of the arm's checkpoints that have measured it."""
    last = checkpoints[places[-1]]
    *earlier, latest = (place for place in places if are_alike(checkpoints[place], last))
    learned = [place for place in earlier if not checkpoints[place].needs_motion] or earlier
    with_ripple = [place for place in earlier if checkpoints[place].signatures.spectra.any()]
    of_drives, of_gears = (
        _since(checkpoints, [*own, latest], threshold) for own in (learned, with_ripple)
    )
    return [
        *(mark for mark in of_drives if mark.quantity != "ripple"),
        *(mark for mark in of_gears if mark.quantity == "ripple"),
    ]


def _since(checkpoints: Sequence[Learned], places: list[int], threshold: float) -> list[Outlier]:
    """Compare with the first checkpoints, and find the day since which a change has held."""
    first = places[: min(3, len(places) // 4) or 1]
    later = places[len(first) :][::-1]
    marks = [
        {(m.joint, m.quantity): m for m in _against(checkpoints, place, first, threshold, True)}
        for place in later
    ]
    risen = []
    for key, mark in marks[0].items() if marks else ():
        held = len(list(itertools.takewhile(bool, (key in each for each in marks))))
        risen.append(mark._replace(since=tuple(later[:held][::-1])))
    return risen


def _against(
    checkpoints: Sequence[Learned],
    place: int,
    peers: Sequence[int],
    threshold: float,
    is_own: bool = False,
) -> Iterator[Outlier]:
    """Compare with the peers' median. Only more friction or ripple is wear, but any offset is."""
    own = checkpoints[place]
    others = [checkpoints[peer] for peer in peers]
    regressor = own.model.regressor
    warmth = _warmth(own, others)
    for index, joint in enumerate(own.figures):
        unit = regressor.nominal_error[index]
        for quantity in ("coulomb", "offset"):
            value, stddev, determined = own.figures[joint][quantity]
            if not (determined and (usual := _median(others, joint, quantity))):
                continue
            if quantity == "coulomb":
                change = value - warmth * usual[0]
                scale = Wear.scale_of_friction(usual[0], unit)
            else:  # of a few arms that differ, the one that is farther from zero
                is_farther = is_own or len(others) > 2 or abs(value) > abs(usual[0])
                change = abs(value - usual[0]) * is_farther
                scale = Wear.scale_of_offset(max(unit, regressor.nominal_error.mean()))
            severity = float(change / max(threshold * scale, 2.0 * np.hypot(stddev, usual[1])))
            if severity > 1.0:
                yield Outlier(joint, quantity, place, value, usual[0], None, severity)
        for line in reversed(own.signatures.lines_of(index)):
            amplitudes = (ripple_at(each, index, line["order"]) for each in others)
            if measured := [each for each in amplitudes if each is not None]:
                amplitude, median = line["amplitude"], float(np.median(measured))
                if (severity := float(own.signatures.growth(amplitude, median, unit))) > 1.0:
                    yield Outlier(
                        joint, "ripple", place, amplitude, median, line["order"], severity
                    )


def _median(others: Sequence[Learned], joint: str, quantity: str) -> tuple[float, float] | None:
    """Return that of the values and of the stddevs. What is not determined has no say."""
    figures = (each.figures[joint][quantity] for each in others)
    known = [figure[:2] for figure in figures if figure.determined]
    return tuple(np.median(known, axis=0).tolist()) if known else None


def _warmth(own: Learned, others: Sequence[Learned]) -> float:
    """Return the factor by which all joints have more friction, as on a cold morning."""
    pairs = (
        (own.figures[joint]["coulomb"], _median(others, joint, "coulomb")) for joint in own.figures
    )
    ratios = [ours.value / usual[0] for ours, usual in pairs if usual and usual[0] > 0.0]
    return float(np.clip(np.median(ratios), 1.0, _MOST_WARMTH)) if len(ratios) > 2 else 1.0
