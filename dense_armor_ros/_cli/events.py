"""`torques events`."""

from __future__ import annotations

import contextlib
import json
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

from dense_armor_ros._cli.outputs import print_written
from dense_armor_ros._cli.terminal import warn
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._common.events import KINDS
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros._storage.journal.runs import utc
from dense_armor_ros._tools.pages.shift import write_shift_page
from dense_armor_ros._tools.pictures.timeline import draw_timeline
from dense_armor_ros._tools.shift.shift import Shift
from dense_armor_ros._tools.shift.standing import Standing
from dense_armor_ros.errors import SettingError

_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def run(options: Namespace) -> None:
    """List the journal's events, count them, and draw them."""
    since = _since(options.since)
    kinds = _kinds(options.kind or ())
    journals = Journals(*options.folders)
    warn(journals.warnings)
    shift = Shift(journals, kinds, since)
    if options.plot:
        draw_timeline(options.plot, f"Events in {', '.join(journals.folders)}", shift.shown())
    if options.html:
        write_shift_page(options.html, shift)
    if options.json:
        _print_json(shift)
    elif not options.html:
        _print_table(shift)
    print_written(options)


def _print_json(shift: Shift) -> None:
    """Print one event at a time, since a journal may not fit into memory."""
    counts: Counter[str] = Counter()
    print('{"events": [', end="")
    for event in shift.shown():
        print(", " * bool(counts) + json.dumps(event), end="")
        counts[event["kind"]] += 1
    arms = {name: _verdict(standing) for name, standing in shift.standings.items()}
    print(f'], "counts": {json.dumps(dict(counts.most_common()))}, "arms": {json.dumps(arms)}}}')


def _print_table(shift: Shift) -> None:
    """Lay out the rows by hand, since Rich takes minutes for a long shift."""
    names = shift.journals.folders
    arm_width = max(3, *map(len, names)) if len(names) > 1 else 0

    def print_row(time: str, arm: str, kind: str, text: str) -> None:
        arm_column = f"{arm:{arm_width}}  " if arm_width else ""
        print(printable(f"{time:27}  {arm_column}{kind:13}  {text}"))

    counts: Counter[str] = Counter()
    for event in shift.shown():
        if not counts:
            print_row("local time", "arm", "kind", "what happened; ! marks an incident")
        counts[event["kind"]] += 1
        clip = f"  {event['clip']}" if event["clip"] else ""
        kind = event["kind"] + " !" * event["incident"]
        text = shift.incidents.sentence(event) + clip
        print_row(_local(utc(event["time"])), event.get("arm", ""), kind, text)
    listed = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
    print(printable(f"{counts.total()} events" + f": {listed}" * bool(counts)))
    for name, standing in shift.standings.items():
        verdict = _verdict(standing)
        lines = [f"{each['sentence']} {each['advice']}".strip() for each in verdict["concerns"]]
        for line in [*verdict["unwatched"], *lines] or ["Nothing needs attention."]:
            print(printable(f"{name}: {line}"))


def _verdict(standing: Standing) -> dict[str, list[Any]]:
    fields = "kind", "sentence", "advice", "time"
    return {
        "concerns": [{key: getattr(each, key) for key in fields} for each in standing.concerns],
        "unwatched": [
            f"{sentence} {_local(time)}." if time else sentence
            for sentence, time in standing.unwatched(datetime.now(timezone.utc))
        ],
    }


def _local(time: datetime) -> str:
    local = time.astimezone()
    return f"{local.isoformat(' ', 'milliseconds')[:21]} {local.tzname()}"


def _kinds(typed: Sequence[str]) -> set[str]:
    kinds = set(" ".join(typed).replace(",", " ").lower().split())
    for kind in kinds - set(KINDS):
        raise unknown("kind", kind, KINDS)
    return kinds


def _since(typed: str | None) -> datetime | None:
    """Read a date with or without a time and a zone, or a span before now."""
    if typed is None:
        return None
    text = typed.strip()
    with contextlib.suppress(ValueError, OverflowError):
        if span := re.fullmatch(rf"([\d.]+) *({'|'.join(_UNITS)})( ago)?", text.lower()):
            return datetime.now(timezone.utc) - timedelta(seconds=float(span[1]) * _UNITS[span[2]])
        time = utc(re.sub(r"\.(\d+)", lambda digits: f".{digits[1]:0<6.6}", text.upper()))
        return time if time.tzinfo else time.astimezone()
    raise SettingError(
        f"--since '{typed}' is not a time: give one like 2031-05-17T22:00, which is local unless "
        "it ends in an offset such as +02:00, or a span before now such as 30m, 8h or 2d"
    )
