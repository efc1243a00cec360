"""What holds against an arm: its incidents, its lasting warnings, and times when nobody watched."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import NamedTuple

from dense_armor_ros._common import advice
from dense_armor_ros._common.events import PART_FAULTS
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import Losses
from dense_armor_ros._storage.journal.runs import Runs, utc
from dense_armor_ros._tools.shift.incidents import Incidents

_URGENT_FIRST = ("setup", "ready", "wear", "dropped", "wrong_load", "missed_grip", "contact")
_SIZES = {"contact": "force", "gap": "seconds", "wear": "change"}
_SUPERLATIVES = {"contact": "hardest", "gap": "longest", "wear": "worst"}
_LASTING = ("wear", "setup", "ready")
_MOST_SUBJECTS = 1000
_SILENCE = 60.0  # s since its last note, after which a learner no longer runs
_LONG_PAUSE = 300.0  # s without a ready learner that keep an arm from being all clear

_Subject = tuple[object, ...]


def size_of(event: Record) -> float:
    """Return what makes one event worse than another of its kind, or zero."""
    return abs(float(event.get(_SIZES.get(event["kind"], ""), 0.0)))


def end_of(event: Record) -> float:
    """Return the Unix time at which an event was over."""
    seconds = float((event.get("end") or event["start"]) - event["start"])
    return utc(event["time"]).timestamp() + max(seconds, 0.0)


class Concern(NamedTuple):
    """Incidents of one kind and subject, the worst of them, and what to do.

    Attributes:
        time, number: Of the worst, with its place among all events; None if the journal lacks it.
    """

    kind: str
    sentence: str
    advice: str
    time: str | None = None
    number: int | None = None


class Remark(NamedTuple):
    """A sentence that may end in a time."""

    sentence: str
    time: datetime | None = None


class _Worst(NamedTuple):
    size: float
    number: int
    event: Record
    count_since: int


class Standing:
    """Takes all of an arm's events in the order of time, whatever kinds were asked for."""

    def __init__(
        self, incidents: Incidents, runs: Runs | None, losses: Losses, since: datetime | None
    ) -> None:
        """Start with none. Incidents before `since` count only if they still hold."""
        self._incidents = incidents
        self._runs = runs
        self._losses = losses
        self._since = since.timestamp() if since else 0.0
        self._worst: dict[_Subject, _Worst] = {}
        self._recorded = False
        self._unready_since = math.inf
        self._seconds_unready = 0.0
        self.announces = bool(runs and runs.announces)

    def add(self, number: int, event: Record) -> None:
        """Take the next event."""
        kind = event["kind"]
        time = end_of(event)
        is_recent = time >= self._since
        self._recorded |= is_recent
        self.announces |= kind in PART_FAULTS
        if kind == "ready":
            self._seconds_unready += max(time - max(self._unready_since, self._since), 0.0)
            self._unready_since = math.inf if event.get("ready") else time
        if event.get("ready"):  # so no fault of the set-up still spoils the model
            over = (key for key, each in self._worst.items() if key[0] == "setup" and not each[3])
            for key in [_subject(event), *over]:
                self._worst.pop(key, None)
        elif event["incident"] and (is_recent or kind in _LASTING):
            key = _subject(event)
            new = _Worst(size_of(event), number, event, int(is_recent))
            if old := self._worst.get(key):
                new = max(old, new)._replace(count_since=old.count_since + is_recent)
            if old or len(self._worst) < _MOST_SUBJECTS:
                self._worst[key] = new

    @property
    def concerns(self) -> list[Concern]:
        """What needs attention, the most urgent first."""
        holding = {_subject(each): each for each in self._runs.warnings} if self._runs else {}
        found = []
        for key, (_, number, event, count) in self._worst.items():
            is_over = self._runs is not None and event["kind"] in _LASTING and key not in holding
            holding.pop(key, None)
            sentence = self._incidents.sentence(event)
            if count > 1:
                worst = _SUPERLATIVES.get(event["kind"], "last")
                sentence += f" This was the {worst} of {count:,} such events."
            sentence += " It no longer holds." if is_over else " It still holds." * (not count)
            if count or not is_over:
                found.append(
                    Concern(event["kind"], sentence, _advice(event), event["time"], number)
                )
        found += [
            Concern(each["kind"], each["message"], _advice(each)) for each in holding.values()
        ]
        return sorted(found, key=lambda each: (urgency(each), -(each.number or 0)))

    def unwatched(self, now: datetime) -> Iterator[Remark]:
        """Yield each reason why the lack of an incident may mean nothing."""
        if self._losses.damaged_until >= self._since:
            yield Remark("Some lines of the journal are damaged, so events may be missing.")
        if self._seconds_unready > _LONG_PAUSE:
            yield Remark(f"The model was not ready for {self._seconds_unready / 60:,.0f} minutes.")
        if self._runs is None:
            if self._recorded:
                yield Remark("This journal does not say when its learner ran.")
            else:
                yield Remark("Nothing was recorded: check that the learner runs.")
            return
        spans, state = self._runs.spans, self._runs.state
        last = datetime.fromtimestamp(spans[-1][1], timezone.utc)
        if spans[-1][1] < self._since:
            yield Remark("Nothing was recorded in this time. The last joint state came on", last)
        elif state == "stopped":
            yield Remark("The arm is not watched now: its learner was stopped on", last)
        elif state == "running" and (now - last).total_seconds() > _SILENCE:
            yield Remark("The arm is not watched now: no joint state has come since", last)
        if self._since and max(self._since, spans[0][0] + _LONG_PAUSE) < self._losses.kept_from:
            first = datetime.fromtimestamp(self._losses.kept_from, timezone.utc)
            yield Remark("The journal is full, and has kept no event from before", first)
        ends = [self._since or spans[0][0], *(max(end, self._since) for _, end in spans)]
        pauses = zip(itertools.accumulate(ends, max), (start for start, _ in spans), strict=False)
        if (seconds := sum(max(start - end, 0.0) for end, start in pauses)) > _LONG_PAUSE:
            yield Remark(f"No learner watched the arm for {seconds / 60:,.0f} minutes in between.")


def urgency(concern: Concern) -> int:
    """The lower, the sooner it is named."""
    return (*_URGENT_FIRST, concern.kind).index(concern.kind)


def _subject(event: Record) -> _Subject:
    fields = (event.get(key) for key in ("joint", "quantity", "cause", "handling"))
    return event["kind"], *fields


def _advice(event: Record) -> str:
    of_wear = advice.OF_WEAR.get(event.get("quantity", ""))
    return str(of_wear or advice.OF_EVENTS.get(event["kind"], ""))
