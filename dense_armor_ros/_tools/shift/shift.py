"""One view of some journals, which the terminal, the JSON and the page all share."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime

from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros._tools.shift.incidents import Incidents
from dense_armor_ros._tools.shift.standing import Standing, end_of


class Shift:
    """The events from some time on, of which only some kinds may be shown.

    Attributes:
        standings: By arm. They are complete once `numbered` or `shown` has run to its end.
    """

    def __init__(
        self, journals: Journals, kinds: Collection[str] = (), since: datetime | None = None
    ) -> None:
        """Learn what is usual on each arm."""
        self.journals = journals
        self.kinds = kinds
        self.since = since
        self.incidents = Incidents(journals)
        self.standings: dict[str, Standing] = {}

    def numbered(self) -> Iterator[tuple[int, Record]]:
        """Yield the events of all kinds, each with its place among all that the journals have."""
        self.standings = {
            arm: Standing(self.incidents, runs, self.journals.losses[arm], self.since)
            for arm, runs in self.journals.runs.items()
        }
        for number, event in enumerate(self.incidents.events()):
            self.standings[self.journals.arm_of(event)].add(number, event)
            if not self.since or end_of(event) >= self.since.timestamp():
                yield number, event

    def shown(self) -> Iterator[Record]:
        """Yield the events of the kinds that were asked for."""
        return (event for _, event in self.numbered() if self.shows(event))

    def shows(self, event: Record) -> bool:
        """Tell whether an event's kind was asked for."""
        return not self.kinds or event["kind"] in self.kinds
