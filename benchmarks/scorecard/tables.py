"""Turn the recorded figures into FIGURES.md."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from benchmarks.scorecard.case import Target
from benchmarks.scorecard.known_misses import KNOWN_MISSES
from benchmarks.scorecard.record import (
    FIRST_RELEASE,
    LAST_RELEASE,
    NOW,
    Record,
    as_text,
    is_fault,
    is_worse,
    worse_seeds,
)

FILE = Path(__file__).with_name("FIGURES.md")

_HEAD = """# The scorecard's figures

`make scorecard CASES=--record` writes this page from figures.csv. [README.md](README.md) explains
the cases and the figures. A simulated case has a value for each of the seeds 0 to 4.
"""

Targets = Mapping[tuple[str, str], Target]


def as_markdown(record: Record, targets: Targets) -> str:
    """Return the page."""
    known = (
        [f"`{each.cases}`".replace("|", r"\|"), f"`{each.figure}`", each.ceiling, each.cause]
        for each in KNOWN_MISSES
    )
    faults = [
        key
        for key, row in record.items()
        if key in targets and is_fault(targets[key], row[NOW], row[LAST_RELEASE])
    ]
    sections = [
        _HEAD,
        _figures(f"Faults: targets that {LAST_RELEASE} met", faults, record, targets, LAST_RELEASE),
        _section("Known misses", ["Cases", "Figure", "Ceiling", "Cause"], known),
    ]
    for version, title in ((LAST_RELEASE, "Worse than"), (FIRST_RELEASE, "To win back from")):
        keys = [key for key in record if _has_lost(record, targets, key, version)]
        sections.append(_figures(f"{title} {version}", keys, record, targets, version))
    for group, members in itertools.groupby(record, lambda key: key[0].split("/")[0]):
        sections.append(_figures(f"`{group}`", members, record, targets, LAST_RELEASE))
    return "\n".join(sections)


def _has_lost(record: Record, targets: Targets, key: tuple[str, str], version: str) -> bool:
    """Tell whether a figure is worse in the mean, or misses its target where it is worse."""
    now, before = record[key][NOW], record[key][version]
    target = targets.get(key)
    if not (seeds := worse_seeds(key[1], target, now, before)):
        return False
    means = (
        statistics.fmean(each[s] for s in now.keys() & before.keys()) for each in (now, before)
    )
    misses = target is not None and not all(target.met(now[seed]) for seed in seeds)
    return misses or is_worse(key[1], target, *means)


def _figures(
    title: str, keys: Iterable[tuple[str, str]], record: Record, targets: Targets, version: str
) -> str:
    rows = (
        [*key, as_text(record[key][NOW]), as_text(record[key][version]), targets.get(key, "")]
        for key in keys
    )
    return _section(title, ["Case", "Figure", "Now", version, "Target"], rows)


def _section(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        "| " + " | ".join(map(str, row)) + " |" for row in (heads, ["---"] * len(heads), *rows)
    ]
    return f"## {title}\n\n" + ("\n".join(lines) if len(lines) > 2 else "None.") + "\n"
