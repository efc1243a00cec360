"""Decide what holds against some checkpoints, for the terminal, the JSON and the page alike."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dense_armor_ros._common.advice import OF_WEAR
from dense_armor_ros._common.text import listed
from dense_armor_ros._tools.report.learned import Learned, histories
from dense_armor_ros._tools.report.outliers import Outlier, are_alike

_WORDS = {"coulomb": "Coulomb friction", "offset": "offset"}


class Concern(NamedTuple):
    """What is wrong with one quantity of one joint, or with a whole checkpoint.

    Attributes:
        places: The checkpoints that show it.
        order: Of a line of the ripple.
    """

    sentence: str
    advice: str
    places: tuple[int, ...]
    severity: float = math.inf
    joint: str = ""
    quantity: str = ""
    order: float | None = None


def concerns(
    checkpoints: Sequence[Learned], marks: Sequence[Outlier], names: Sequence[str]
) -> list[Concern]:
    """Return what holds in each arm's latest checkpoint, the worst first."""
    found = [_of_outlier(mark, checkpoints, names) for mark in marks]
    known = {(each.places[-1], each.joint, each.quantity) for each in found}
    for places in histories(checkpoints):
        last = places[-1]
        for fault in checkpoints[last].faults:
            text = f"'{names[last]}' was learned under a wrong set-up: {fault}."
            found.append(
                Concern(text, "Its figures mean nothing: fix that, and learn anew.", (last,))
            )
        for entry in checkpoints[last].wear:
            key = entry.joint, entry.quantity
            if (last, *key) not in known:
                warned = ({each[:2] for each in checkpoints[p].wear} for p in reversed(places))
                since = places[-len(list(itertools.takewhile(bool, (key in w for w in warned)))) :]
                text = f"In '{names[last]}', the {entry.sentence}."
                if len(places) > 1:
                    text += f" It was first warned of on {checkpoints[since[0]].taken:%Y-%m-%d}."
                advice = str(OF_WEAR[entry.quantity])
                order = entry.place if entry.quantity == "ripple" else None
                found.append(Concern(text, advice, tuple(since), entry.severity, *key, order))
    return sorted(found, key=lambda each: -each.severity)


def doubts(checkpoints: Sequence[Learned], names: Sequence[str]) -> Iterator[str]:
    """Yield each reason why the lack of a concern may mean nothing."""
    latest = [places[-1] for places in histories(checkpoints)]
    days = defaultdict(set)
    for place in latest:
        days[checkpoints[place].arm].add(checkpoints[place].taken.date())
    for arm in (arm for arm, own in days.items() if len(own) > 1):
        yield (
            f"The checkpoints of '{arm}' do not follow on from each other, so they are compared as "
            "separate arms, and not by date. Give each arm an arm_name of its own."
        )
    for place in latest:
        own = checkpoints[place]
        if own.needs_motion:
            yield f"'{names[place]}' needs more motion in {listed(own.needs_motion)}."
        if own.in_doubt:
            yield f"'{names[place]}' had changed much, and its set-up was yet to be checked."
        others = (checkpoints[other] for other in latest if other != place)
        if len(latest) > 1 and not any(are_alike(own, other) for other in others):
            yield f"'{names[place]}' is compared with no other arm, since none has its URDF."


def _of_outlier(mark: Outlier, checkpoints: Sequence[Learned], names: Sequence[str]) -> Concern:
    what = _WORDS.get(mark.quantity) or f"ripple at {mark.order:.0f} cycles a turn"
    text = f"{mark.joint} stands out: its {what} is {mark.value:.3f} Nm in '{names[mark.place]}', "
    if mark.since:
        first = mark.since[0]
        verb = "rose" if mark.value > mark.median else "fell"
        text += f"against {mark.median:.3f} at first. It {verb} on "
        text += f"{checkpoints[first].taken:%Y-%m-%d}, in '{names[first]}'."
    else:
        text += f"against a median of {mark.median:.3f} on the other arms."
    quantity = "friction" if mark.quantity == "coulomb" else mark.quantity
    places = mark.since or (mark.place,)
    advice = str(OF_WEAR[quantity])
    return Concern(text, advice, places, mark.severity, mark.joint, quantity, mark.order)
