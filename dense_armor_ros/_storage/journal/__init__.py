"""The journal of a shift: events as JSON Lines, and clips of the samples around them.

docs/events.md describes the format.
"""

from __future__ import annotations

from typing import Any, NamedTuple

FORMAT = 1
EVENTS = "events.jsonl"
OLDER_EVENTS = "events.older.jsonl"
CLIPS = "clips"

Record = dict[str, Any]
"""An event, with `start` and `end` in the samples' time, and `time`, its start in UTC."""


class Row(NamedTuple):
    """A sample as the driver gave it.

    Attributes:
        values: All positions, velocities and efforts, as doubles in this computer's byte order.
        load: The mass that was announced with it, if any.
    """

    time: float
    names: tuple[str, ...]
    values: bytes
    load: float | None
