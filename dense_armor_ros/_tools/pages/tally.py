"""Sum up one arm's events in bounded memory: its picks, its incidents, and what needs attention."""

import heapq
from collections import Counter, defaultdict, deque
from typing import NamedTuple

from dense_armor_ros._common.events import KINDS
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import utc

_LONGEST_MESSAGE = 400  # characters
_BRIEF = 1.0  # s: the longest contact that may be part of a pick, as when a part is set down
_JUST_BEFORE = 0.7  # s by which it may end before the change of the load begins
_SIZES = {"contact": ("force", "hardest"), "gap": ("seconds", "longest")}
_URGENT_FIRST = ("setup", "ready", "wear", "dropped", "wrong_load", "missed_grip", "contact")
_EXPLAINED = "It turned out that"  # in a contact that was none. Some journals lack `explained_by`
_OF_LOAD = "the load had changed"


class Entry(NamedTuple):
    """An event. Of two entries of one kind, the greater deserves its place on the page more.

    Attributes:
        size: A contact's force or a gap's length, and zero for other kinds.
        number: Its place in the order of time.
    """

    size: float
    number: int
    event: Record

    @property
    def message(self) -> str:
        """Its sentence, cut short if it is very long."""
        text = printable(self.event["message"][: _LONGEST_MESSAGE + 1])
        return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "…"


class Concern(NamedTuple):
    """Events of one kind and subject, and the one that stands for them."""

    entry: Entry
    events: int = 1

    @property
    def sentence(self) -> str:
        """Put it in words."""
        if self.events == 1:
            return self.entry.message
        _, superlative = _SIZES.get(self.entry.event["kind"], ("", "last"))
        return f"{self.entry.message} This was the {superlative} of {self.events:,} such events."

    @property
    def urgency(self) -> int:
        """The lower, the sooner it is named."""
        kind = self.entry.event["kind"]
        return _URGENT_FIRST.index(kind) if kind in _URGENT_FIRST else len(_URGENT_FIRST)


class ArmTally:
    """Takes an arm's events in the order of time.

    Attributes:
        counts, listed: By kind: the number of events to list, and those that there is room for.
        picks_by_mass, picks_by_minute: By kg to two decimals, and by minutes of Unix time.
        explained: Contacts that turned out to be none.
        handling, hardest_handling: The number of contacts that were part of a pick; their peak.
    """

    def __init__(self, most_listed: int) -> None:
        """Start with no events. `most_listed` holds for each kind."""
        self.counts: Counter[str] = Counter()
        self.listed: dict[str, list[Entry]] = defaultdict(list)
        self.picks_by_mass: Counter[float] = Counter()
        self.picks_by_minute: Counter[int] = Counter()
        self.explained = self.handling = 0
        self.hardest_handling = 0.0
        self._undecided: deque[tuple[int, Record]] = deque()
        self._most_listed = most_listed
        self._concerns: dict[tuple[object, ...], Concern] = {}

    def add(self, number: int, event: Record) -> None:
        """Take the next event. A brief contact waits to see whether the load changes next."""
        kind = event["kind"]
        while self._undecided and _seconds_between(self._undecided[0][1], event) > _JUST_BEFORE:
            self._list(*self._undecided.popleft())
        explained = kind == "contact" and _EXPLAINED in event["message"]
        if kind == "load" or (explained and _OF_LOAD in event["message"]):
            self._take_as_handling()
        if kind == "load":
            self._add_load(event)
        elif explained:
            self.explained += 1
        elif kind == "contact" and 0.0 < _duration(event) <= _BRIEF:
            self._undecided.append((number, event))
        else:
            self._list(number, event)

    def close(self) -> None:
        """Take it that no more events follow."""
        while self._undecided:
            self._list(*self._undecided.popleft())

    @property
    def concerns(self) -> list[Concern]:
        """What needs attention, the most urgent first."""
        return sorted(self._concerns.values(), key=lambda each: (each.urgency, -each.entry.number))

    @property
    def picks(self) -> str:
        """The picks in words, with the contacts that were part of them."""
        if not self.handling:
            return self._parts
        touches = f"Picking and placing touched with up to {self.hardest_handling:.0f} N."
        return f"{self._parts} {touches}".strip()

    @property
    def _parts(self) -> str:
        masses = self.picks_by_mass
        if not masses:
            return ""
        if masses.total() == 1:
            return f"1 part of {min(masses):.2f} kg was picked."
        total = sum(mass * count for mass, count in masses.items())
        each = " to ".join(f"{mass:.2f}" for mass in sorted({min(masses), max(masses)}))
        return f"{masses.total():,} parts of {each} kg were picked, {total:,.1f} kg in all."

    def _list(self, number: int, event: Record) -> None:
        kind = event["kind"]
        field, _ = _SIZES.get(kind, ("", ""))
        entry = Entry(event.get(field, 0.0) if field else 0.0, number, event)
        self.counts[kind] += 1
        full = len(self.listed[kind]) >= self._most_listed
        (heapq.heappushpop if full else heapq.heappush)(self.listed[kind], entry)
        if not (kind in KINDS and KINDS[kind].routine):
            self._add_concern(entry)

    def _take_as_handling(self) -> None:
        for _, contact in self._undecided:
            self.handling += 1
            self.hardest_handling = max(self.hardest_handling, contact.get("force", 0.0))
        self._undecided.clear()

    def _add_load(self, event: Record) -> None:
        gained = event.get("mass", 0.0) - event.get("before", 0.0)
        part = event.get("part", gained)
        if min(gained, part) > 0.0:
            self.picks_by_mass[round(part, 2)] += 1
            self.picks_by_minute[int(utc(event["time"]).timestamp()) // 60] += 1

    def _add_concern(self, entry: Entry) -> None:
        event = entry.event
        key = event["kind"], event.get("joint"), event.get("quantity"), event.get("cause")
        if event.get("ready"):
            self._concerns.pop(key, None)
        elif before := self._concerns.get(key):
            self._concerns[key] = Concern(max(entry, before.entry), before.events + 1)
        else:
            self._concerns[key] = Concern(entry)


def _duration(event: Record) -> float:
    return float((event.get("end") or event["start"]) - event["start"])


def _seconds_between(contact: Record, later: Record) -> float:
    return (utc(later["time"]) - utc(contact["time"])).total_seconds() - _duration(contact)
