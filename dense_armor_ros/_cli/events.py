"""`torques events`."""

from __future__ import annotations

import contextlib
import json
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone

from dense_armor_ros._cli.options import check_outputs
from dense_armor_ros._cli.terminal import warn
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._common.events import KINDS
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.reader import read_journal, utc
from dense_armor_ros._tools.pictures.timeline import draw_timeline
from dense_armor_ros.errors import SettingError

_UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_MOST_WARNINGS = 10
_COLUMNS = "{:21}  {:11}  {}"


def run(options: Namespace) -> None:
    """List the journal's events, count them, and draw them."""
    check_outputs(options)
    since, kinds = _since(options.since), _kinds(options.kind or ())
    events, damage = read_journal(options.folder)
    more = len(damage) - _MOST_WARNINGS
    warn(damage[:_MOST_WARNINGS] + [f"{more} more lines are damaged"] * (more > 0))
    events = [event for event in events if not kinds or event["kind"] in kinds]
    events = [event for event in events if not since or utc(event["time"]) >= since]
    counts = dict(Counter(event["kind"] for event in events).most_common())
    if options.plot:
        draw_timeline(options.plot, f"Events in {options.folder}", events)
    if options.json:
        print(json.dumps({"events": events, "counts": counts}))
        return
    if events:
        print("\n".join([_COLUMNS.format("UTC", "kind", "what happened"), *map(_row, events)]))
    listed = ", ".join(f"{count} {kind}" for kind, count in counts.items())
    print(printable(f"{len(events)} events" + f": {listed}" * bool(events)))
    if options.plot:
        print(printable(f"picture: {options.plot}"))


def _row(event: Record) -> str:
    """Lay out a row by hand, since Rich takes minutes for a long shift."""
    clip = f"  {event['clip']}" if event.get("clip") else ""
    time = utc(event["time"]).astimezone(timezone.utc).isoformat(" ", "milliseconds")[:21]
    return printable(_COLUMNS.format(time, event["kind"], event["message"] + clip))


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
