"""Decide which events are incidents. This comes before any filter, and serves all outputs.

A contact is *handling* if it turned out to be a part, or is brief and ends just before a part is
lifted or let go. Handling is ordinary work, unless it is far harder than is usual on that arm.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

import numpy as np

from dense_armor_ros._common.events import KINDS
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros._storage.journal.runs import utc

_BRIEF = 1.0  # s: the longest contact that may be part of a pick, as when a part is set down
_JUST_BEFORE = 0.7  # s by which it may end before the change of the load begins
_OF_LOAD = "It turned out that the load had changed"  # some journals lack `explained_by`
_FAR_HARDER = 2.0  # times the usual force of handling
_LEAST_LIMIT = 30.0  # N beyond the weight of the heaviest part
_FEWEST = 3  # contacts of handling that show what is usual
_FIRST_LIMIT = 100.0  # N, the limit until then
_MOST_WAITING = 10_000  # events, which bounds the memory


class Incidents:
    """Reads the journals once, to learn what is usual on each arm.

    Attributes:
        usual: The median force of handling, for each arm that has had enough.
    """

    def __init__(self, journals: Journals) -> None:
        """Find each arm's limit for handling."""
        self._journals = journals
        forces: dict[str, Counter[int]] = defaultdict(Counter)
        weights = dict.fromkeys(journals.folders, 0.0)
        for event in _with_handling(journals):
            arm = journals.arm_of(event)
            if event.get("handling"):
                forces[arm][round(min(event.get("force", 0.0), 1e5))] += 1
            elif event["kind"] == "load":
                change = abs(event.get("mass", 0.0) - event.get("before", 0.0))
                weights[arm] = max(weights[arm], 9.81 * change)
        self.usual = {arm: _median(own) for arm, own in forces.items() if own.total() >= _FEWEST}
        self._limits = {
            arm: weight + max(_FAR_HARDER * self.usual.get(arm, _FIRST_LIMIT / 2), _LEAST_LIMIT)
            for arm, weight in weights.items()
        }

    def events(self) -> Iterator[Record]:
        """Yield every event with `incident`, and each contact with `handling` too."""
        for event in _with_handling(self._journals):
            kind = KINDS.get(event["kind"])
            if event.get("handling"):
                is_incident = event.get("force", 0.0) > self._limits[self._journals.arm_of(event)]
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


def _with_handling(journals: Journals) -> Iterator[Record]:
    """Keep the order. An event waits until it is clear whether a change of the load follows."""
    waiting: deque[tuple[float, Record]] = deque()
    brief: dict[str, deque[tuple[float, Record]]] = defaultdict(lambda: deque(maxlen=100))
    for event in journals.events():
        time = utc(event["time"]).timestamp()
        while waiting and (waiting[0][0] < time or len(waiting) > _MOST_WAITING):
            yield waiting.popleft()[1]
        own = brief[journals.arm_of(event)]
        is_contact = event["kind"] == "contact"
        is_part = is_contact and _OF_LOAD in event["message"]
        if is_part or event["kind"] == "load":
            for deadline, contact in own:
                contact["handling"] |= time <= deadline
            own.clear()
        deadline = time
        if is_contact:
            event["handling"] = is_part
            duration = (event.get("end") or event["start"]) - event["start"]
            if 0.0 < duration <= _BRIEF and "It turned out" not in event["message"]:
                deadline += duration + _JUST_BEFORE
                own.append((deadline, event))
        waiting.append((deadline, event))
    yield from (event for _, event in waiting)


def _median(counts: Counter[int]) -> int:
    values = sorted(counts)
    below = np.cumsum([counts[value] for value in values])
    return values[int(np.searchsorted(below, counts.total() / 2))]
