"""Follow what the arm holds, and compare it with what the cell announces.

A part is the difference between two loads. With the mass m0 before an announcement, the announced
mass a, the weighed mass m and the scale's bias b, the part is as announced if

    |m - b - a| <= tolerance |a + b - m0| + resolution

A load here is the ten inertial parameters of a body in the tip frame, of which the first is its
mass. The weighing itself is done by the learner.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._common.events import Event

_MODES = ("auto", "announced")
LEAST_PART = 2.0  # times the resolution: a lighter part cannot be told from a missed grip
_ANNOUNCEMENT_TIME = 2.0  # s within which an announced load arrives: grippers close, then lift
_TRANSFER_TIME = 0.6  # s after a first jump in which the rest of a weight may still be seen to come
_REPORT_DELAY = 0.9  # s after a jump of the load at which its mass is reported
_LATEST_VERDICT = 2.7  # s after an announcement, however late the load has come
_EARLIEST_VERDICT = 0.7  # s that a part needs for one, if the next announcement comes early
_LOADS_REMEMBERED = 4  # the tool and a few parts on top of each other


def known_mode(mode: object) -> str:
    """Check a `payload_mode`, typed in any case."""
    if (typed := str(mode).strip().lower()) not in _MODES:
        raise unknown("payload_mode", str(mode), _MODES)
    return typed


class Expectation(NamedTuple):
    """What the load may do at present.

    Attributes:
        changing: Whether any change is expected, and so is no contact.
        mass: What the load should then weigh, if that has been announced.
        only: The loads to which it may jump otherwise, or None if it may jump to any.
    """

    changing: bool = False
    mass: float | None = None
    only: tuple[Vector, ...] | None = None


@dataclass
class _Change:
    """A change of the load that is being weighed.

    Attributes:
        age, due: Seconds since its start; the age at which it is reported.
        announced: Whether the cell has told of it. `mass` is what it said, if anything.
        arrival: The age from which the load has done what was announced.
    """

    before: Vector
    due: float
    announced: bool = False
    mass: float | None = None
    arrival: float = math.inf
    age: float = 0.0

    @property
    def arrived(self) -> bool:
        """Whether no more of the change is expected."""
        return self.age >= self.arrival


class PartSupervisor:
    """Turns announcements and jumps of the load into expectations and events.

    Attributes:
        mode, tolerance: The parameters `payload_mode` and `load_tolerance`.
        loads_found: Changes that nobody announced.
        wrong_announcements, announcement_error: Their number; what was wrong with the latest.
    """

    def __init__(self, largest_bias: float, emit: Callable[[Event], None]) -> None:
        """Start with nothing announced. The URDF's errors can look like `largest_bias` kg."""
        self.mode = "auto"
        self.tolerance = 0.2
        self._emit = emit
        self.loads_found = 0
        self.wrong_announcements = 0
        self.announcement_error = ""
        self._largest_bias = largest_bias
        self._bias: float | None = None
        self._change: _Change | None = None
        self._announced: float | None = None
        self._holds = False
        self._since_message = math.inf
        self._time = 0.0
        self._lighter_loads: list[Vector] = []  # from before each announced part
        self._overruled: list[Vector] = []  # by an announcement that failed, or by a fall

    def expectation(self) -> Expectation:
        """Return what the load may do now."""
        change = self._change
        if change and change.announced and not change.arrived and change.age < _ANNOUNCEMENT_TIME:
            return Expectation(True, None if change.mass is None else self._on_scale(change.mass))
        if self.mode == "auto" or (change and change.announced and not change.arrived):
            return Expectation()
        return Expectation(only=(np.zeros(10), *self._lighter_loads, *self._overruled))

    def is_repeat(self, mass: float | None, resolution: float) -> bool:
        """Take note of a message, and tell whether it only repeats the last announcement.

        After a missed grip, the same mass is a second try, unless a stream of messages goes on.
        """
        streaming = self._since_message < _ANNOUNCEMENT_TIME
        self._since_message = 0.0
        if mass is None or self._announced is None:
            return False
        return abs(mass - self._announced) <= resolution * streaming and (self._holds or streaming)

    def announce(self, mass: float | None, load: Vector, resolution: float) -> None:
        """Begin an announced change from `load`. It may be one that has just been seen."""
        change = self._change
        if change and (not change.announced or change.age < _EARLIEST_VERDICT):
            load = change.before
        elif change:
            self._report(change, load, resolution)
        self._change = _Change(load, _ANNOUNCEMENT_TIME, True, mass)
        self._announced = mass
        self._holds = True
        self._overruled = []

    def jumped(self, before: Vector, after: Vector, resolution: float) -> None:
        """Take a jump of the load that the learner has found."""
        change = self._change
        if change and change.arrived and _has_lost(change.before, before, after, resolution):
            self._report(change, before, resolution)  # it came, and has fallen at once
            change = None
        if not change:
            self.loads_found = self.loads_found + 1
            self._holds = False
            change = self._change = _Change(before, 0.0)
        change.due = max(change.due, min(change.age + _REPORT_DELAY, _LATEST_VERDICT))
        if change.mass is not None:
            if self._agrees(change, change.mass, after.item(0), resolution):
                change.arrival = change.age
        elif abs(after[0] - change.before[0]) > self._largest_bias:
            # An unannounced jump is accepted only once it is steady. An announced one may not be.
            change.arrival = min(change.arrival, change.age + _TRANSFER_TIME * change.announced)

    def advance(self, time: float, seconds: float, load: Vector, resolution: float) -> None:
        """Let time pass, and report a change that has been weighed for long enough."""
        self._time = time
        self._since_message = self._since_message + seconds
        if change := self._change:
            change.age += seconds
            if change.age >= change.due:
                self._report(change, load, resolution)

    def complain(self, error: str) -> None:
        """Note a wrong announcement."""
        self.wrong_announcements = self.wrong_announcements + 1
        self.announcement_error = error

    @property
    def bias(self) -> float:
        """By how many kg the weighed mass exceeded the last announcement that was right."""
        return self._bias or 0.0

    def _on_scale(self, announced: float) -> float:
        return announced + self.bias

    def _doubt(self, resolution: float) -> float:
        """Return the error of a weighed mass. It is larger while the bias is unknown."""
        return resolution if self._bias is not None else math.hypot(resolution, self._largest_bias)

    def _agrees(self, change: _Change, announced: float, mass: float, resolution: float) -> bool:
        expected = self._on_scale(announced)
        allowed = self.tolerance * abs(expected - change.before[0]) + self._doubt(resolution)
        return bool(abs(mass - expected) <= allowed or abs(mass - announced) <= resolution / 2)

    def _report(self, change: _Change, load: Vector, resolution: float) -> None:
        self._change = None
        mass = load.item(0)
        before = change.before.item(0)
        if abs(mass - before) > resolution:
            text = f"The load went from {_kg(before)} to {_kg(mass)}."
            self._emit(Event.of("load", self._time - change.age, text, mass=mass, before=before))
        if change.mass is not None:
            self._judge(change, change.mass, load, resolution)
        elif not change.announced:
            empty = self._lighter_loads[-1:] or [0.0 * load] * (self.mode == "announced")
            if empty and _has_lost(empty[0], change.before, load, resolution):
                text = f"A part of {before - mass:.2f} kg was dropped."
                self._emit(Event.of("dropped", self._time - change.age, text, mass=before - mass))
                self._overruled = [change.before]
        held_before = [*self._lighter_loads, change.before][-_LOADS_REMEMBERED:]
        held_before = held_before if change.announced else self._lighter_loads
        self._lighter_loads = [each for each in held_before if each[0] < mass - resolution]

    def _judge(self, change: _Change, announced: float, load: Vector, resolution: float) -> None:
        mass = load.item(0)
        before = change.before.item(0)
        part = self._on_scale(announced) - before
        weighed = mass - before
        resolvable = abs(part) > resolution + self._doubt(resolution)
        missed = resolvable and part > 0.0 and abs(weighed) < max(resolution, 0.1 * part)
        if not missed and self._agrees(change, announced, mass, resolution):
            self._bias = min(max(mass - announced, -self._largest_bias), self._largest_bias)
            return
        self._holds = False
        self._overruled = [load + np.eye(10)[0] * (part - weighed)]
        self.complain(
            f"the load was announced as {announced:.3g} kg, but weighs {_kg(mass)}, which is "
            "used instead. Announce all of the load beyond the URDF, or -1 if that is unknown or "
            "negative"
        )
        if missed:
            text = f"The grip missed: a part of {part:.2f} kg was announced, but not lifted."
            self._emit(Event.of("missed_grip", self._time, text, announced=announced, mass=mass))
        elif resolvable or abs(weighed) > LEAST_PART * resolution:
            text = f"The load is wrong: it weighs {_kg(mass)}, not {_kg(announced)}."
            self._emit(Event.of("wrong_load", self._time, text, announced=announced, mass=mass))


def _kg(mass: float) -> str:
    return f"{round(mass, 2) + 0.0:.2f} kg"  # adding zero turns -0.00 into 0.00


def _has_lost(empty: Vector, before: Vector, after: Vector, resolution: float) -> bool:
    """Tell whether most of what the arm held, beyond the load `empty`, has gone."""
    return bool(before[0] - after[0] > max(0.5 * (before[0] - empty[0]), LEAST_PART * resolution))
