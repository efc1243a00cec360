"""The recorded figures, and the verdict on a new one.

figures.csv has a row for each figure. Its columns `now`, and one for each release, hold a value for
each of the seeds 0 to 4, or a single one for a case without seeds.
"""

from __future__ import annotations

import csv
import math
from collections.abc import Mapping
from pathlib import Path

from benchmarks.scorecard.case import Target

FILE = Path(__file__).with_name("figures.csv")
SEEDS = range(5)
NOW = "now"
LAST_RELEASE = "0.2.0"
FIRST_RELEASE = "0.1.0"
VERSIONS = (NOW, LAST_RELEASE, FIRST_RELEASE)

_SHARE = 0.1  # of a recorded value, by which a new one may be worse: processors round differently
_SLACK = 0.005  # the same in the figure's own unit, for values near zero
_DESCRIPTIVE = ("baseline", "twin_", "urdf_", "warned_at")  # say nothing of the learner's quality
_MORE_IS_BETTER = ("found", "located", "in_2_sigma", "named", "ready", "large_joints_with_line")

Values = dict[int, float]
"""A figure's value for each seed."""

Record = dict[tuple[str, str], dict[str, Values]]
"""By case and figure, and then by version."""


def read(path: Path) -> Record:
    """Read the file."""
    with path.open(newline="") as file:
        return {
            (row["case"], row["figure"]): {version: _values(row[version]) for version in VERSIONS}
            for row in csv.DictReader(file)
        }


def write(path: Path, record: Record) -> None:
    """Write the file, in the order of the cases' names."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["case", "figure", *VERSIONS])
        for key in sorted(record, key=lambda key: key[0]):
            writer.writerow([*key, *(as_text(record[key].get(each, {})) for each in VERSIONS)])


def as_text(values: Mapping[int, float]) -> str:
    """Give three digits for each seed, and a dash for one that was not measured."""
    seeds = range(max(values, default=-1) + 1)
    return " ".join(f"{values[seed]:.3g}" if seed in values else "-" for seed in seeds)


def is_worse(figure: str, target: Target | None, value: float, before: float) -> bool:
    """Tell whether a value is worse than an earlier one, beyond the tolerance."""
    if figure.startswith(_DESCRIPTIVE):
        return False
    if math.isnan(value):
        return not math.isnan(before)
    if target and math.isfinite(target.most - target.least):  # the distance from the range counts
        value, before = (max(target.least - x, x - target.most, 0.0) for x in (value, before))
    elif target.most == math.inf if target else figure in _MORE_IS_BETTER:
        value, before = -value, -before
    return value > before + _SHARE * abs(before) + _SLACK


def worse_seeds(figure: str, target: Target | None, values: Values, before: Values) -> list[int]:
    """Return the seeds on which a figure is worse than it was."""
    shared = sorted(values.keys() & before.keys())
    return [seed for seed in shared if is_worse(figure, target, values[seed], before[seed])]


def is_fault(target: Target, values: Values, released: Values) -> bool:
    """Tell whether a target is missed on a seed on which a release met it."""
    shared = values.keys() & released.keys()
    return any(target.met(released[seed]) and not target.met(values[seed]) for seed in shared)


def _values(text: str) -> Values:
    return {seed: float(word) for seed, word in enumerate(text.split()) if word != "-"}
