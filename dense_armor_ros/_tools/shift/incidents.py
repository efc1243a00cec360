"""Decide which events are incidents. This comes before any filter, and serves all outputs.

A contact is *handling* if it turned out to be a part, or is a brief one on the wrist or the tool
that ends just before a part is lifted or let go. Handling is ordinary work, unless it is far harder
than is usual on that arm.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dense_armor_ros._common.events import KINDS
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros._storage.journal.runs import utc

_BRIEF = 1.0  # s: the longest contact that may be part of a pick, as when a part is set down
_JUST_BEFORE = 0.7  # s by which it may end before the change of the load begins
_OF_LOAD = "It turned out that the load had changed"  # some journals lack `explained_by`
_FAR_HARDER = 2.0  # times the usual force of handling
_LEAST_LIMIT = 30.0  # N beyond the weight of the part
_FEWEST = 3  # contacts of handling that show what is usual
_FIRST_LIMIT = 100.0  # N, the limit until then
_MOST_WAITING = 10_000  # events, which bounds the memory


class Incidents:
    """Reads the journals once, to learn what is usual on each arm.

    Attributes:
        usual: The median force of handling, for each arm that has had enough.
    """

    def __init__(self, journals: Journals) -> None:
        """Find each arm's usual force of handling."""
        self._journals = journals
        forces: dict[str, Counter[int]] = defaultdict(Counter)
        for event, _ in _with_handling(journals):
            if event.get("handling"):
                forces[journals.arm_of(event)][round(min(event.get("force", 0.0), 1e5))] += 1
        self.usual = {arm: _median(own) for arm, own in forces.items() if own.total() >= _FEWEST}

    def events(self) -> Iterator[Record]:
        """Yield every event with `incident`, and each contact with `handling` too."""
        for event, weight in _with_handling(self._journals):
            kind = KINDS.get(event["kind"])
            if event.get("handling"):
                usual = self.usual.get(self._journals.arm_of(event), _FIRST_LIMIT / _FAR_HARDER)
                limit = weight + max(_FAR_HARDER * usual, _LEAST_LIMIT)
                is_incident = event.get("force", 0.0) > limit
            else:
                is_incident = not ((kind and kind.routine) or event.get("ready"))
            yield event | {"incident": is_incident}

    def sentence(self, event: Record) -> str:
        """Return an event's message, with words that tell an incident from ordinary work."""
        message = str(event["message"])
        if event["kind"] != "contact":
            return message
        if not event["handling"]:
            return f"Collision or push: {message}"
        if not event["incident"]:
            return f"Ordinary picking or placing: {message}"
        usual = self.usual.get(self._journals.arm_of(event))
        return f"Hard pick or set-down{f', where {usual} N is usual' if usual else ''}: {message}"


@dataclass
class _Waiting:
    """An event, until when a change of the load may follow it, and the N of the part in hand."""

    event: Record
    deadline: float
    weight: float


def _with_handling(journals: Journals) -> Iterator[tuple[Record, float]]:
    """Yield each event in order, with the weight of the part that last came or went."""
    waiting: deque[_Waiting] = deque()
    contacts: dict[str, deque[_Waiting]] = defaultdict(lambda: deque(maxlen=100))
    weights: dict[str, float] = defaultdict(float)
    for event in journals.events():
        time = utc(event["time"]).timestamp()
        while waiting and (waiting[0].deadline < time or len(waiting) > _MOST_WAITING):
            first = waiting.popleft()
            yield first.event, first.weight
        arm = journals.arm_of(event)
        is_contact = event["kind"] == "contact"
        is_part = is_contact and _OF_LOAD in event["message"]
        if event["kind"] == "load":
            weights[arm] = 9.81 * abs(event.get("mass", 0.0) - event.get("before", 0.0))
        if is_part or event["kind"] == "load":
            for contact in contacts.pop(arm, ()):
                if time <= contact.deadline:
                    contact.event["handling"] = True
                    contact.weight = max(contact.weight, weights[arm])
        waiting.append(own := _Waiting(event, time, weights[arm]))
        if is_contact:
            event["handling"] = is_part
            duration = (event.get("end") or event["start"]) - event["start"]
            is_brief = 0.0 < duration <= _BRIEF and "It turned out" not in event["message"]
            if is_part or (is_brief and event.get("on_wrist", True)):
                own.deadline += duration + _JUST_BEFORE
                contacts[arm].append(own)
    yield from ((each.event, each.weight) for each in waiting)


def _median(counts: Counter[int]) -> int:
    values = sorted(counts)
    below = np.cumsum([counts[value] for value in values])
    return values[int(np.searchsorted(below, counts.total() / 2))]
