"""Something that happened to the arm, for operators and for programs."""

from __future__ import annotations

from typing import Any, NamedTuple


class Kind(NamedTuple):
    """How events of one kind are shown and stored.

    Attributes:
        title, colour: For pages and pictures.
        routine: Whether it is part of ordinary work, and so needs nobody's attention.
        has_clip: Whether the journal keeps the joint states around it.
        lasts: Whether the diagnostics have a warning of their own for it, so that it is not logged.
    """

    title: str
    colour: str
    routine: bool = False
    has_clip: bool = False
    lasts: bool = False


KINDS = {
    "contact": Kind("Contact", "#f0a13a", has_clip=True),
    "load": Kind("Change of the load", "#15803d", routine=True),
    "missed_grip": Kind("Missed grip", "#be123c", has_clip=True),
    "wrong_load": Kind("Wrong load", "#a21caf", has_clip=True),
    "dropped": Kind("Dropped part", "#111827", has_clip=True),
    "wear": Kind("Wear", "#92400e", lasts=True),
    "setup": Kind("Fault of the set-up", "#dc2626", lasts=True),
    "gap": Kind("Gap in the joint states", "#64748b"),
    "ready": Kind("Readiness", "#0b69c7"),
}
"""To add a kind, add it here, and make its events with `Event.of`."""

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
        assert kind in KINDS, f"add '{kind}' to KINDS"
        return cls(kind=kind, start=start, end=end, message=message, **fields)

    def __getattr__(self, name: str) -> Any:
        """Read a key."""
        if name not in self:
            raise AttributeError(name)
        return self[name]
