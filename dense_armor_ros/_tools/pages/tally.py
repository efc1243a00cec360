"""Sum up one arm's events in bounded memory: the incidents to list, true counts, and the picks."""

import heapq
from collections import Counter, defaultdict
from typing import NamedTuple

from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.runs import utc
from dense_armor_ros._tools.shift.standing import size_of

PICK = "pick"
"""Is counted as if it were a kind of event."""


class Entry(NamedTuple):
    """An incident. Of two of one kind, the greater deserves its place on the page more."""

    size: float
    number: int
    event: Record


class ArmTally:
    """Takes an arm's events in the order of time.

    Attributes:
        listed: By kind, the incidents that there is room for.
        counts, seconds: Of all incidents and picks, by kind and by Unix time in units of `seconds`.
        ordinary: The number of events that are no incidents.
    """

    def __init__(self, most_listed: int, most_counts: int) -> None:
        """Start with no events. `most_listed` holds for each kind."""
        self.listed: dict[str, list[Entry]] = defaultdict(list)
        self.counts: Counter[tuple[str, int]] = Counter()
        self.seconds = 1
        self.ordinary = 0
        self._masses: Counter[float] = Counter()
        self._hardest_handling = 0.0
        self._most_listed = most_listed
        self._most_counts = most_counts

    def add(self, number: int, event: Record, is_shown: bool) -> None:
        """Take the next event. Picks are summed up even if their kind is not shown."""
        kind = event["kind"]
        if event.get("handling"):
            self._hardest_handling = max(self._hardest_handling, event.get("force", 0.0))
        gained = event.get("mass", 0.0) - event.get("before", 0.0)
        if kind == "load" and min(gained, part := event.get("part", gained)) > 0.0:
            self._masses[round(part, 2)] += 1
            self._count(PICK, event)
        if is_shown and event["incident"]:
            self._count(kind, event)
            push = (
                heapq.heappush if len(self.listed[kind]) < self._most_listed else heapq.heappushpop
            )
            push(self.listed[kind], Entry(size_of(event), number, event))
        self.ordinary += is_shown and not event["incident"]

    @property
    def incidents(self) -> int:
        """The number of those that are shown, whether listed or not."""
        return sum(count for (kind, _), count in self.counts.items() if kind != PICK)

    def picks(self, announces: bool) -> str:
        """Put the picks in words, with the contacts that were part of them."""
        masses = self._masses
        sentences = []
        if masses.total() == 1:
            sentences.append(f"1 part of {min(masses):.2f} kg was picked.")
        elif masses:
            total = sum(mass * count for mass, count in masses.items())
            each = " to ".join(f"{mass:.2f}" for mass in sorted({min(masses), max(masses)}))
            sentences.append(
                f"{masses.total():,} parts of {each} kg were picked, {total:,.1f} kg in all."
            )
        if self._hardest_handling:
            sentences.append(f"Picking and placing took up to {self._hardest_handling:.0f} N.")
        if masses and not announces:
            sentences.append("No announcements are on record: without them, drops cannot be told.")
        return " ".join(sentences)

    def _count(self, kind: str, event: Record) -> None:
        self.counts[kind, int(utc(event["time"]).timestamp()) // self.seconds] += 1
        if len(self.counts) > self._most_counts and self.seconds < 1 << 30:
            coarser: Counter[tuple[str, int]] = Counter()
            for (own, time), count in self.counts.items():
                coarser[own, time // 2] += count
            self.counts = coarser
            self.seconds *= 2
