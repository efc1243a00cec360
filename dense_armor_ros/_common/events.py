"""Something that happened to the arm, for operators and for programs."""

from __future__ import annotations

from typing import Any

KINDS = (
    *("contact", "load", "missed_grip", "wrong_load", "dropped"),
    *("wear", "setup", "gap", "ready"),
)
PART_FAULTS = ("missed_grip", "wrong_load", "dropped")


class Event(dict[str, Any]):
    """An event, as the plain data that JSON holds. `event.kind` is short for `event["kind"]`.

    Every event has `kind`, `start`, `end` and `message`. Times are in seconds. `end` is None while
    the event lasts, and for one that takes no time. docs/events.md lists each kind's other fields.
    """

    @classmethod
    def of(
        cls, kind: str, start: float, message: str, end: float | None = None, **fields: Any
    ) -> Event:
        """Make an event with its keys in the usual order."""
        return cls(kind=kind, start=start, end=end, message=message, **fields)

    def __getattr__(self, name: str) -> Any:
        """Read a key."""
        if name not in self:
            raise AttributeError(name)
        return self[name]
