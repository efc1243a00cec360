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


KNOWN_MISSES = [
    KnownMiss(
        "inputs/forces/play",
        "false",
        Target(most=2),
        "With so coarse an encoder, the large joints' friction stays unknown for long",
    ),
    KnownMiss(
        "forces/ur5/picks/auto",
        "mass_p95",
        Target(most=0.6),
        "A part of 0.5 kg is about the least that this arm resolves, and is weighed late",
    ),
    KnownMiss(
        "elastic/ur10/.*",
        "force_beyond_2_sigma_at_rest",
        Target(0.0),
        "The stddev allows for all that a standing joint can hold",
    ),
    KnownMiss(
        "robots/ur5/unknown-at-start",
        "moving_base",
        Target(0, 1),
        "Beyond the gears' friction, the base looks like an error that has always been there",
    ),
    KnownMiss(
        "robots/ur5/unknown",
        "false",
        Target(most=5),
        "On one seed, the base looks like a force on the upper arm for long",
    ),
    KnownMiss(
        "robots/(panda|xarm7)/counterbalance",
        "over_no_spring",
        Target(most=2),
        "On one seed, the joint leaves the angles at which the spring was learned",
    ),
    KnownMiss(
        "real/ur3/cycles.bag",
        "in_2_sigma",
        Target(0.8, 0.99),
        "The stddev is too small on the part of the log that is held out",
    ),
    KnownMiss(
        "real/ur3/stiction.bag",
        "contacts",
        Target(most=4),
        "They are on spikes of effort, which may be real touches",
    ),
    KnownMiss(
        "real/kinova-gen3/current.csv",
        "contacts",
        Target(most=1),
        "It creeps off with a vibrating wrist, before anything has been learned",
    ),
]


def known_miss(case: str, figure: str) -> KnownMiss | None:
    """Return the entry for a figure, if it has one."""
    own = (each for each in KNOWN_MISSES if each.figure == figure)
    return next((each for each in own if re.fullmatch(each.cases, case)), None)
