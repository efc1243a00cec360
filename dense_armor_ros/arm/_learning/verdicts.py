"""Put a change of the load into events, and compare it with what the cell announced.

With the part's mass m0 before, the announced mass a and the weighed mass m, it is as announced if

    |m - a| <= tolerance |a - m0| + resolution
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros.arm._learning import priors
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.carrying import Carrying
from dense_armor_ros.arm._model.model import Model

LEAST_PART = 2.0  # times the resolution: a lighter part cannot be told from a missed grip


class Scale(NamedTuple):
    """How well the arm weighs in its present pose, in kg, and what is asked of it.

    Attributes:
        resolution: The least change that it can tell.
        bias, largest_bias: As `LoadState.bias`; what the URDF's own errors can look like.
        tolerance, only_announced: From the parameters `load_tolerance` and `payload_mode`.
    """

    resolution: float
    bias: float | None
    largest_bias: float
    tolerance: float
    only_announced: bool

    def is_bias(self, mass: float) -> bool:
        """Tell whether the empty tool may seem to differ by that mass from what the cell says."""
        return self.bias is None and abs(mass) < self.largest_bias

    def as_bias(self, mass: float) -> float:
        """Return as much of a difference as can be a bias."""
        return min(max(mass, -self.largest_bias), self.largest_bias)


class Change(NamedTuple):
    """A change of the load.

    Attributes:
        load_before, part_before: The whole load's mass, and the part's ten parameters.
        at_start: Whether it may have come before the learner could see it.
        expected: Whether it follows an announcement or a gap.
        part_announced: The part that the announcement stands for, if that has a mass.
        carrying: The tool's travel since the start.
        seconds, seconds_carried: Since the start, and since that travel was enough to weigh by.
        seconds_weighed: Since a new load was confirmed; infinite until then.
    """

    start: float = 0.0
    load_before: float = 0.0
    part_before: Vector = np.zeros(10)
    at_start: bool = False
    expected: bool = False
    announcement: Announcement | None = None
    part_announced: Vector | None = None
    carrying: Carrying | None = None
    seconds: float = 0.0
    seconds_carried: float = 0.0
    seconds_weighed: float = math.inf

    @classmethod
    def of(cls, time: float, model: Model) -> Change:
        """Begin a change from a model's load."""
        return cls(time, model.load.item(0), model.part)

    @property
    def weighed(self) -> bool:
        """Whether a new load has been confirmed."""
        return self.seconds_weighed < math.inf

    @property
    def carried(self) -> bool:
        """Whether the tool has travelled so far that any weight would have been proved."""
        odds = self.carrying.log_odds() if self.carrying else 0.0
        return self.seconds_carried > 0.0 or odds > -math.log(1.0 - priors.SURE)


class Verdict(NamedTuple):
    """The events, what was wrong with the announcement, and the mass of a part that is missing."""

    events: list[Event]
    error: str = ""
    missing: float = 0.0


def agrees(change: Change, model: Model, scale: Scale, part: float | None = None) -> bool:
    """Tell whether a part, by default the model's, is as announced. An unknown one must differ."""
    part = model.part.item(0) if part is None else part
    if change.part_announced is None:
        return abs(part - change.part_before.item(0)) > scale.largest_bias
    announced = change.part_announced[0]
    allowed = scale.tolerance * abs(announced - change.part_before[0]) + _doubt(change, scale)
    return bool(abs(part - announced) <= allowed)


def verdict(
    change: Change, model: Model, scale: Scale, time: float, carried: bool, watched: bool
) -> Verdict:
    """Judge a change that is over. A part that is `watched` must not go unannounced."""
    part = model.part.item(0)
    held = change.part_before.item(0)
    events = []
    if abs(part - held) > (scale.resolution if part and held else 0.0):
        text = ""
        if max(part, held) > 0.0 and not (part and held) and not change.at_start:
            text = f"A part of {_kg(part or held)} {'was picked up' if part else 'has gone'}."
        events.append(load_event(change.start, change.load_before, model, text))
    if change.part_announced is not None and carried:
        result = _of_announcement(change, model, scale, time)
        return result._replace(events=events + result.events)
    # With no part, the tool can only lose what it was found to have gained at the start.
    lost = held - max(part, 0.0) if held > 0.0 else -part * scale.only_announced
    if watched and not (change.announcement or change.at_start) and lost > max(0.5 * held, 0.0):
        text = f"A part of {_kg(lost)} was dropped."
        return Verdict([*events, Event.of("dropped", change.start, text, mass=lost)], missing=held)
    return Verdict(events)


def load_event(time: float, before: float, model: Model, text: str = "") -> Event:
    """Return the event of a change from a whole load of so many kg to the model's."""
    mass = model.load.item(0)
    text = text or f"The load went from {_kg(before)} to {_kg(mass)}."
    return Event.of("load", time, text, mass=mass, before=before, part=max(model.part.item(0), 0.0))


def _of_announcement(change: Change, model: Model, scale: Scale, time: float) -> Verdict:
    said = change.announcement
    assert said and said.mass is not None and change.part_announced is not None
    due = float(change.part_announced[0] - change.part_before[0])
    came = float(model.part[0] - change.part_before[0])
    resolvable = abs(due) > scale.resolution + _doubt(change, scale)
    missed = resolvable and due > 0.0 and abs(came) < scale.resolution
    if not missed and agrees(change, model, scale):
        return Verdict([])

    what, mass = ("part", model.part.item(0)) if said.of_part else ("load", model.load.item(0))
    error = f"the {what} was announced as {said.mass:.3g} kg, but weighs {_kg(mass)}, which is used"
    if not said.of_part:
        error += ". Announce all of the load beyond the URDF on ~/load, or the part alone on ~/part"
    fields = {"announced": said.mass, "mass": mass, "part": max(model.part.item(0), 0.0)}
    events = []
    if missed:
        text = f"The grip missed: a part of {_kg(due)} was announced, but not lifted."
        events.append(Event.of("missed_grip", time, text, None, **fields))
    elif resolvable or abs(came) > LEAST_PART * scale.resolution:
        text = f"The {what} is wrong: it weighs {_kg(mass)}, not {_kg(said.mass)}."
        events.append(Event.of("wrong_load", time, text, None, **fields))
    return Verdict(events, error, change.part_announced.item(0))


def _doubt(change: Change, scale: Scale) -> float:
    """Return the error of a weighed part. That of a whole load has the bias too, until known."""
    if scale.bias is not None or (change.announcement and change.announcement.of_part):
        return scale.resolution
    return math.hypot(scale.resolution, scale.largest_bias)


def _kg(mass: float) -> str:
    return f"{round(mass, 2) + 0.0:.2f} kg"  # adding zero turns -0.00 into 0.00
