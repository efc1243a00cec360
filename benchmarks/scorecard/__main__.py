"""Print the scorecard: `python -m benchmarks.scorecard [PATTERN[:SEED,...] ...] [--record]`."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from multiprocessing import Pool

from benchmarks.report import print_table
from benchmarks.scorecard import (
    elastic,
    field,
    forces,
    inputs,
    joints,
    outside,
    real,
    record,
    rigid,
    robots,
    tables,
)
from benchmarks.scorecard.case import Case, Figures, Target
from benchmarks.scorecard.known_misses import known_miss
from benchmarks.scorecard.record import NOW, Record, Values, as_text, worse_seeds

MET = "yes"
KNOWN = "known miss"
_FAILS = "**no**"
FAULT = f"{_FAILS}: the last release met it"

Results = dict[tuple[str, str], Values]


def all_cases() -> list[Case]:
    """Return every case, whether its files are at hand or not."""
    modules = rigid, elastic, forces, robots, joints, field, inputs, outside, real
    return [case for module in modules for case in module.cases()]


def verdict(
    case: str, figure: str, target: Target, values: Values, recorded: Values, released: Values
) -> str:
    """Judge a figure. A miss passes only if it is known, within its ceiling, and no worse."""
    missed = {seed: value for seed, value in values.items() if not target.met(value)}
    if not missed:
        return MET
    if record.is_fault(target, values, released):
        return FAULT
    if worse_seeds(figure, target, missed, recorded):
        return f"{_FAILS}: worse than recorded"
    if not (known := known_miss(case, figure)):
        return f"{_FAILS}: it is no known miss"
    if not all(map(known.ceiling.met, missed.values())):
        return f"{_FAILS}: past its ceiling, {known.ceiling}"
    return KNOWN


def main() -> int:
    """Measure the cases that are at hand, on all cores. Return 1 if any figure fails."""
    options = _parser().parse_args()
    cases = all_cases()
    seeds = options.seeds or (record.SEEDS if options.record else [0])
    if options.record and not set(seeds) <= set(record.SEEDS):
        sys.exit("only the seeds 0 to 4 are recorded")
    runs = list(_runs(cases, options.patterns, seeds))
    results, errors = _measure([(case, seed) for case, seed in runs if case.at_hand])
    targets = {(case.name, name): each for case in cases for name, each in case.targets.items()}
    recorded = record.read(record.FILE)
    verdicts = {
        key: verdict(*key, targets[key], values, *_versions(recorded, key))
        for key, values in results.items()
        if key in targets
    }
    rows = (
        [*key, _shown(values), *_beside(recorded, key, values), targets.get(key, "")]
        for key, values in results.items()
    )
    heads = ["Case", "Figure", "Value", "Recorded", record.LAST_RELEASE, "Target", "Met"]
    rows_with_verdict = ([*row, verdicts.get((row[0], row[1]), "")] for row in rows)
    print_table("A value for each seed", heads, rows_with_verdict)
    if options.record:
        _record(recorded, results, targets)
    met, known = (list(verdicts.values()).count(each) for each in (MET, KNOWN))
    failed = len(verdicts) - met - known
    print(f"\nOf {len(verdicts)} targets: {met} met, {known} known misses, {failed} failed.")
    print(*errors, sep="\n", end="\n" * bool(errors))
    if absent := {case.name for case, _ in runs if not case.at_hand}:
        print(f"{len(absent)} cases are left out: set RECORDINGS to the folder with their files.")
    return int(bool(failed or errors) or not verdicts)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Print each figure beside its target.")
    parser.add_argument(
        "patterns", nargs="*", default=[""], help="of the cases' names; `pick:1,3` picks seeds too"
    )
    parser.add_argument("--seeds", nargs="+", type=int, help="default: 0, or 0 to 4 with --record")
    parser.add_argument("--record", action="store_true", help="record anew; print what got worse")
    return parser


def _runs(
    cases: Sequence[Case], patterns: Sequence[str], seeds: Sequence[int]
) -> Iterator[tuple[Case, int]]:
    for case in cases:
        chosen = set[int]()
        for pattern, _, own in (each.partition(":") for each in patterns):
            if re.search(pattern, case.name):
                chosen.update(map(int, own.split(",")) if own else seeds)
        yield from ((case, seed) for seed in sorted(chosen if case.seeded or not chosen else {0}))


def _figures(case: Case, seed: int) -> Figures | str:
    try:
        return case.measure(seed) if case.seeded else case.measure()
    except ValueError as error:
        return f"{case.name} was refused on seed {seed}: {error}"


def _measure(runs: Sequence[tuple[Case, int]]) -> tuple[Results, list[str]]:
    with Pool() as pool:
        measured = pool.starmap(_figures, runs, chunksize=1)
    results: Results = {}
    for (case, seed), figures in zip(runs, measured, strict=True):
        for name, value in ({} if isinstance(figures, str) else figures).items():
            results.setdefault((case.name, name), {})[seed] = float(value)
    return results, [each for each in measured if isinstance(each, str)]


def _shown(values: Mapping[int, float]) -> str:
    return " ".join(f"{value:.3g}" for value in values.values())


def _versions(recorded: Record, key: tuple[str, str]) -> list[Values]:
    return [recorded.get(key, {}).get(version, {}) for version in (NOW, record.LAST_RELEASE)]


def _beside(recorded: Record, key: tuple[str, str], seeds: Values) -> Iterator[str]:
    for values in _versions(recorded, key):
        yield _shown({seed: values[seed] for seed in seeds if seed in values})


def _record(recorded: Record, results: Results, targets: Mapping[tuple[str, str], Target]) -> None:
    """Print all that got worse, and write the figures and the tables anew."""
    worse = []
    for key, values in results.items():
        row = recorded.setdefault(key, {})
        for version in (NOW, record.LAST_RELEASE):
            if worse_seeds(key[1], targets.get(key), values, row.get(version, {})):
                name = "the record" if version == NOW else version
                worse.append([*key, as_text(values), name, as_text(row[version])])
        row[NOW] = row.get(NOW, {}) | values
    print_table("What got worse", ["Case", "Figure", "Value", "Than", "Its value"], worse)
    record.write(record.FILE, recorded)
    tables.FILE.write_text(tables.as_markdown(record.read(record.FILE), targets), encoding="utf-8")


if __name__ == "__main__":
    sys.exit(main())
