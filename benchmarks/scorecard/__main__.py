"""Print the scorecard: `python -m benchmarks.scorecard [PATTERN ...] [--seeds N ...]`."""

from __future__ import annotations

import argparse
import re
import sys
from multiprocessing import Pool

from benchmarks.report import print_table
from benchmarks.scorecard import elastic, field, forces, joints, real, rigid, robots
from benchmarks.scorecard.case import Case, Figures, Target

_MET = "yes"
_KNOWN = "**known miss**"
_MISSED = "**no**"


def _verdict(target: Target, values: list[float]) -> str:
    if all(map(target.met, values)):
        return _MET
    return f"{_KNOWN}: {target.known_miss}" if target.known_miss else _MISSED


def _measure(case: Case, seed: int) -> Figures | str:
    try:
        return case.measure(seed) if case.seeded else case.measure()
    except ValueError as error:  # the package refuses the input
        return str(error)


def _rows(case: Case, results: list[Figures | str]) -> list[list[object]]:
    if errors := [result for result in results if isinstance(result, str)]:
        return [[case.name, "refused", errors[0], "", _MISSED]]
    rows = []
    for figure in results[0]:
        values = [result[figure] for result in results]
        target = case.targets.get(figure)
        verdict = [target, _verdict(target, values)] if target else ["", ""]
        rows.append([case.name, figure, " ".join(f"{value:.3g}" for value in values), *verdict])
    return rows


def main() -> int:
    """Measure the cases that are at hand, on all cores. Return 1 if a target is newly missed."""
    parser = argparse.ArgumentParser(description="Print each figure beside its target.")
    parser.add_argument("patterns", nargs="*", default=[""], help="of the cases' names")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="default: 0")
    options = parser.parse_args()
    modules = rigid, elastic, forces, robots, joints, field, real
    every = [case for module in modules for case in module.cases()]
    chosen = [case for case in every if any(re.search(p, case.name) for p in options.patterns)]
    with Pool() as pool:
        jobs = [
            (case, [pool.apply_async(_measure, (case, seed)) for seed in seeds])
            for case in chosen
            if case.at_hand
            for seeds in [options.seeds if case.seeded else [0]]
        ]
        rows = [row for case, each in jobs for row in _rows(case, [job.get() for job in each])]
    title = f"Simulated cases give a value for each of the seeds {options.seeds}"
    print_table(title, ["Case", "Figure", "Value", "Target", "Met"], rows)
    verdicts = [row[-1] for row in rows if row[-1] != ""]
    met = verdicts.count(_MET)
    missed = verdicts.count(_MISSED)
    known = len(verdicts) - met - missed
    print(f"\nOf {len(verdicts)} targets: {met} met, {known} known misses, {missed} missed.")
    if absent := [case.name for case in chosen if not case.at_hand]:
        print(f"{len(absent)} cases are left out: set RECORDINGS to the folder with their files.")
    return int(bool(missed) or not verdicts)


if __name__ == "__main__":
    sys.exit(main())
