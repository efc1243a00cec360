"""`torques events`."""

from __future__ import annotations

import contextlib
import functools
import json
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta, timezone

from dense_armor_ros._cli.outputs import print_written
from dense_armor_ros._cli.terminal import warn
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._common.events import KINDS
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import Journals, utc
from dense_armor_ros._tools.pages.shift import write_shift_page
from dense_armor_ros._tools.pictures.timeline import draw_timeline
from dense_armor_ros.errors import SettingError

_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def run(options: Namespace) -> None:
    """List the journal's events, count them, and draw them."""
    since = _since(options.since)
    kinds = _kinds(options.kind or ())
    journals = Journals(*options.folders)
    warn(journals.warnings)
    events = functools.partial(journals.events, kinds, since)
    if options.plot:
        draw_timeline(options.plot, f"Events in {', '.join(journals.folders)}", events())
    if options.html:
        write_shift_page(options.html, journals, events(), _selection(kinds, since))
    if options.json:
        _print_json(events())
    elif not options.html:
        _print_table(events(), max(map(len, journals.folders)) if len(journals.folders) > 1 else 0)
    print_written(options)


def _selection(kinds: set[str], since: datetime | None) -> list[str]:
    """Say what the options leave out, for those who get only the page."""
    sentences = []
    if kinds:
        sentences.append(f"All events but these kinds: {', '.join(sorted(kinds))}.")
    if since:
        sentences.append(f"All events before {since.astimezone(timezone.utc):%Y-%m-%d %H:%M} UTC.")
    return sentences


def _print_json(events: Iterable[Record]) -> None:
    """Print one event at a time, since a journal may not fit into memory."""
    counts: Counter[str] = Counter()
    print('{"events": [', end="")
    for event in events:
        print(", " * bool(counts) + json.dumps(event), end="")
        counts[event["kind"]] += 1
    print(f'], "counts": {json.dumps(dict(counts.most_common()))}}}')


def _print_table(events: Iterable[Record], arm_width: int) -> None:
    """Lay out the rows by hand, since Rich takes minutes for a long shift."""

    def print_row(time: str, arm: str, kind: str, text: str) -> None:
        arm_column = f"{arm:{max(arm_width, 3)}}  " if arm_width else ""
        print(printable(f"{time:21}  {arm_column}{kind:11}  {text}"))

    counts: Counter[str] = Counter()
    for event in events:
        if not counts:
            print_row("UTC", "arm", "kind", "what happened")
        counts[event["kind"]] += 1
        clip = f"  {event['clip']}" if event["clip"] else ""
        time = utc(event["time"]).astimezone(timezone.utc).isoformat(" ", "milliseconds")[:21]
        print_row(time, event.get("arm", ""), event["kind"], event["message"] + clip)
    listed = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
    print(printable(f"{counts.total()} events" + f": {listed}" * bool(counts)))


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
        return time if time.tzinfo else time.replace(tzinfo=timezone.utc)
    raise SettingError(
        f"--since '{typed}' is not a time: give one such as 2031-05-17T22:00, which is UTC unless "
        "it ends in an offset such as +02:00, or a span before now such as 30m, 8h or 2d"
    )
