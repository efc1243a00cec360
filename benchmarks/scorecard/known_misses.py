"""The targets that are missed today. Each has its cause, and a ceiling that must still hold."""

from __future__ import annotations

import re
from typing import NamedTuple

from benchmarks.scorecard.case import Target


class KnownMiss(NamedTuple):
    """`cases` is a regular expression for whole names."""

    cases: str
    figure: str
    ceiling: Target
    cause: str


KNOWN_MISSES: list[KnownMiss] = []


def known_miss(case: str, figure: str) -> KnownMiss | None:
    """Return the entry for a figure, if it has one."""
    own = (each for each in KNOWN_MISSES if each.figure == figure)
    return next((each for each in own if re.fullmatch(each.cases, case)), None)
