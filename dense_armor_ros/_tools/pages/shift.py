"""The page of a shift: what needs attention on each arm, a timeline, the incidents and clips."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from dense_armor_ros._common.events import KINDS, Kind
from dense_armor_ros._common.text import printable, short_labels
from dense_armor_ros._storage.journal.runs import utc
from dense_armor_ros._tools.pages import write_page
from dense_armor_ros._tools.pages.clips import read_clip
from dense_armor_ros._tools.pages.tally import PICK, ArmTally, Entry
from dense_armor_ros._tools.shift.shift import Shift
from dense_armor_ros._tools.shift.standing import urgency

_MOST_LISTED = 2000  # incidents of each kind, shared among the arms
_MOST_COUNTS = 200_000  # pairs of a time and a kind, the same
_MOST_CLIPS = 100
_MOST_CONCERNS = 20  # of one arm
_MOST_KINDS = 30
_LONGEST_MESSAGE = 400  # characters
_LONGEST_LABEL = 14


def write_shift_page(path: Path, shift: Shift) -> None:
    """Write the page."""
    journals = shift.journals
    names = list(journals.folders)
    room = max(_MOST_LISTED // len(names), 1), max(_MOST_COUNTS // len(names), 1000)
    tallies = {name: ArmTally(*room) for name in names}
    times: list[float] = []
    for number, event in shift.numbered():
        tallies[journals.arm_of(event)].add(number, event, shift.shows(event))
        times[1:] = [utc(event["time"]).timestamp()]
    since = shift.since.timestamp() if shift.since else 0.0
    spans = [span for runs in journals.runs.values() if runs for span in runs.spans]
    times += [max(time, since) for span in spans if span[1] >= since for time in span]
    span = [min(times), max(times)] if times else []

    cards = [_card(shift, name, tally) for name, tally in tallies.items()]
    listed = {name: _listed(tallies[name], card) for name, card in zip(names, cards, strict=True)}
    clips, lacking = _clips(journals.folders, listed)
    rows = [_row(shift, entry, arm) for arm, own in enumerate(listed.values()) for entry in own]
    present = {kind[:80] for tally in tallies.values() for kind in tally.listed}
    kinds = [kind for kind in dict.fromkeys([*KINDS, *sorted(present)]) if kind in present]
    looks = {kind: KINDS.get(kind, Kind(kind, "#64748b")) for kind in kinds[:_MOST_KINDS]}
    data = {
        "arms": [printable(name) for name in names],
        "labels": short_labels([printable(name) for name in names], _LONGEST_LABEL),
        "span": [1e3 * time for time in span],
        "kinds": {kind: {"title": own.title, "colour": own.colour} for kind, own in looks.items()},
        "events": sorted(rows, key=lambda row: row["number"]),
        "clips": clips,
        "counts": [_counts(tally) for tally in tallies.values()],
    }
    left_out = [*_left_out(shift, tallies.values(), len(rows), lacking), *journals.warnings]
    write_page(
        path,
        "shift.html",
        arms=sorted(cards, key=lambda card: card["urgency"]),
        span=[datetime.fromtimestamp(time, timezone.utc) for time in span],
        since=shift.since,
        data=data,
        utc=utc,
        rows={row["number"] for row in rows},
        left_out=list(map(printable, left_out)),
    )


def _card(shift: Shift, name: str, tally: ArmTally) -> dict[str, Any]:
    standing = shift.standings[name]
    concerns = [each._replace(sentence=_cut(each.sentence)) for each in standing.concerns]
    unwatched = list(standing.unwatched(datetime.now(timezone.utc)))
    return {
        "name": printable(name),
        "state": "concern" if concerns else "unwatched" if unwatched else "clear",
        "urgency": (not concerns, [urgency(each) for each in concerns[:1]], not unwatched),
        "concerns": concerns[:_MOST_CONCERNS],
        "further_concerns": max(len(concerns) - _MOST_CONCERNS, 0),
        "unwatched": unwatched,
        "picks": tally.picks(standing.announces),
    }


def _cut(sentence: str) -> str:
    text = printable(sentence[: _LONGEST_MESSAGE + 1])
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "…"


def _listed(tally: ArmTally, card: Mapping[str, Any]) -> list[Entry]:
    """Return an arm's incidents, with those first whose clips matter most."""
    named = {concern.number for concern in card["concerns"]}
    by_kind = [sorted(entries, reverse=True) for entries in tally.listed.values()]
    return sorted(_in_turns(by_kind), key=lambda entry: entry.number not in named)


def _in_turns(lists: Iterable[Sequence[Any]]) -> Iterator[Any]:
    """Yield the first of each list, then the second of each, and so on."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*lists)))


def _row(shift: Shift, entry: Entry, arm: int) -> dict[str, Any]:
    event = entry.event
    return {
        "number": entry.number,
        "arm": arm,
        "kind": event["kind"][:80],
        "time": round(1e3 * utc(event["time"]).timestamp()),
        "message": _cut(shift.incidents.sentence(event)),
        "clip": event["clip"],
        "deleted": bool(event.get("clip_deleted")),
    }


def _counts(tally: ArmTally) -> dict[str, Any]:
    """For each kind, give the steps from one time to the next, each followed by its count."""
    by_kind: dict[str, list[int]] = defaultdict(list)
    latest: Counter[str] = Counter()
    for (kind, time), count in sorted(tally.counts.items()):
        by_kind[kind[:80]] += time - latest[kind[:80]], count
        latest[kind[:80]] = time
    return {"seconds": tally.seconds, "picks": by_kind.pop(PICK, []), "kinds": by_kind}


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


def _left_out(
    shift: Shift, tallies: Iterable[ArmTally], listed: int, lacking: Counter[str]
) -> Iterator[str]:
    total, ordinary = map(sum, zip(*((t.incidents, t.ordinary) for t in tallies), strict=True))
    if shift.kinds:
        kinds = ", ".join(sorted(shift.kinds))
        yield f"From the timeline and the list, all but these kinds: {kinds}. The top has them all."
    if total > listed:
        yield (
            f"The rows of {total - listed:,} of {total:,} incidents, to keep the page small. It "
            "lists the hardest contacts, the longest gaps, and the latest of each other kind. The "
            "timeline and all counts are of every incident."
        )
    if lacking["room"]:
        yield f"The clips of {lacking['room']:,} listed incidents. They are in the journals."
    if lacking["damaged"]:
        yield f"Clips that could not be read: {lacking['damaged']:,}."
    if ordinary:
        yield f"Events of ordinary work, such as picks and their contacts: {ordinary:,}."
