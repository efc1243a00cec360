"""The page of a shift: what needs attention on each arm, a timeline, the incidents and clips."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dense_armor_ros._common.events import KINDS, Kind
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import Journals, utc
from dense_armor_ros._tools.pages import write_page
from dense_armor_ros._tools.pages.clips import read_clip
from dense_armor_ros._tools.pages.tally import ArmTally, Entry

_MOST_LISTED = 2000  # events of each kind, shared among the arms
_MOST_CLIPS = 100
_MOST_CONCERNS = 20  # of one arm
_MOST_BARS = 300  # of one arm's picks
_MINUTES_PER_BAR = (1, 5, 15, 60, 360, 1440)


def write_shift_page(
    path: Path, journals: Journals, events: Iterable[Record], unselected: Sequence[str] = ()
) -> None:
    """Write the page of these events. `unselected` says in words which others there are."""
    names = list(journals.folders)
    tallies = {name: ArmTally(max(_MOST_LISTED // len(names), 1)) for name in names}
    first = last = None
    for number, event in enumerate(events):
        tallies[event["arm"] if len(names) > 1 else names[0]].add(number, event)
        first = first or event
        last = event
    for tally in tallies.values():
        tally.close()
    listed = {name: _listed(tally) for name, tally in tallies.items()}
    clips, lacking = _clips(journals.folders, listed)
    rows = [
        _row(entry, place) for place, entries in enumerate(listed.values()) for entry in entries
    ]
    kinds = dict.fromkeys([*KINDS, *(row["kind"] for row in rows)])
    present = {row["kind"] for row in rows}
    looks = {kind: KINDS.get(kind, Kind(kind, "#64748b")) for kind in kinds if kind in present}
    span = [utc(event["time"]) for event in (first, last) if event]
    minutes = (span[1] - span[0]).total_seconds() / 60 if span else 0.0
    per_bar = next((n for n in _MINUTES_PER_BAR if minutes <= n * _MOST_BARS), 0)
    per_bar = per_bar or int(minutes / _MOST_BARS)
    arms = [
        {
            "name": printable(name),
            "concerns": tally.concerns[:_MOST_CONCERNS],
            "further_concerns": max(len(tally.concerns) - _MOST_CONCERNS, 0),
            "picks": tally.picks,
        }
        for name, tally in sorted(tallies.items(), key=lambda pair: _urgency(pair[1]))
    ]
    data = {
        "arms": [printable(name) for name in names],
        "kinds": {
            kind: {"title": each.title, "colour": each.colour} for kind, each in looks.items()
        },
        "events": sorted(rows, key=lambda row: row["number"]),
        "clips": clips,
        "picks": [_bars(tally.picks_by_minute, per_bar) for tally in tallies.values()],
        "minutesPerBar": per_bar,
    }
    left_out = [*unselected, *_left_out(tallies, listed, lacking), *journals.warnings]
    write_page(
        path,
        "shift.html",
        arms=arms,
        span=span,
        data=data,
        utc=utc,
        left_out=map(printable, left_out),
    )


def _urgency(tally: ArmTally) -> tuple[bool, list[int]]:
    return not tally.concerns, [concern.urgency for concern in tally.concerns[:1]]


def _listed(tally: ArmTally) -> list[Entry]:
    """Return an arm's events, with those first whose clips matter most."""
    by_kind = [sorted(entries, reverse=True) for entries in tally.listed.values()]
    named = [concern.entry for concern in tally.concerns[:_MOST_CONCERNS]]
    return list({entry.number: entry for entry in [*named, *_in_turns(by_kind)]}.values())


def _in_turns(lists: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """Yield the first of each list, then the second of each, and so on."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*lists)))


def _row(entry: Entry, arm: int) -> dict[str, Any]:
    event = entry.event
    return {
        "number": entry.number,
        "arm": arm,
        "kind": event["kind"][:80],
        "time": round(1e3 * utc(event["time"]).timestamp()),
        "message": entry.message,
        "clip": event["clip"],
    }


def _clips(
    folders: Mapping[str, Path], listed: Mapping[str, list[Entry]]
) -> tuple[dict[int, Any], Counter[str]]:
    """Read the clips that there is room for, by their event's number. Count the others by cause."""
    by_arm = [
        [(folders[name] / entry.event["clip"], entry) for entry in entries if entry.event["clip"]]
        for name, entries in listed.items()
    ]
    wanted = list(_in_turns(by_arm))
    read = {
        entry.number: read_clip(path, entry.event["start"]) for path, entry in wanted[:_MOST_CLIPS]
    }
    clips = {number: clip for number, clip in read.items() if clip}
    return clips, Counter(room=len(wanted) - len(read), damaged=len(read) - len(clips))


def _bars(by_minute: Counter[int], minutes_per_bar: int) -> list[tuple[int, int]]:
    """Return the start of each bar in milliseconds of Unix time, and its number of picks."""
    bars: Counter[int] = Counter()
    for minute, count in by_minute.items():
        bars[60_000 * (minute - minute % minutes_per_bar)] += count
    return list(bars.items())


def _left_out(
    tallies: Mapping[str, ArmTally], listed: Mapping[str, list[Entry]], lacking: Counter[str]
) -> Iterator[str]:
    total = sum(tally.counts.total() for tally in tallies.values())
    if unlisted := total - sum(map(len, listed.values())):
        yield (
            f"{unlisted:,} of {total:,} events, to keep the page small. It has the hardest "
            "contacts, the longest gaps, and the latest events of each other kind. The counts at "
            "the top are of all events."
        )
    if lacking["room"]:
        yield f"The clips of {lacking['room']:,} listed events. They are in the journals."
    if lacking["damaged"]:
        yield f"Clips that could not be read: {lacking['damaged']:,}."
    if any(tally.picks_by_mass for tally in tallies.values()):
        yield "The single changes of the load. Picks are summed up at the top."
    if handling := sum(tally.handling for tally in tallies.values()):
        yield f"Brief contacts just before a part was lifted or let go: {handling:,}."
    if explained := sum(tally.explained for tally in tallies.values()):
        yield f"Contacts that turned out to be a change of the load or of the arm: {explained:,}."
