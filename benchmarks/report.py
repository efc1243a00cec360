"""Time things in turn, and print Markdown tables."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

HEADS = ["Measure", "Median, µs", "p99, µs", "Beside", "Median, µs", "Ratio"]


def interleave(
    contenders: Mapping[str, Callable[[Any], Any]], items: Sequence[Any], block: int = 50
) -> dict[str, np.ndarray]:
    """Give each block of items to every contender in turn; return each call's microseconds."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    clock = time.perf_counter
    for start in range(0, len(items), block):
        for name, call in contenders.items():
            for item in items[start : start + block]:
                began = clock()
                call(item)
                times[name].append(clock() - began)
    return {name: 1e6 * np.array(values) for name, values in times.items()}


def versus(measure: str, own: np.ndarray, peer: str, theirs: np.ndarray) -> list[Any]:
    """Make a row under `HEADS`: the ratio of the medians."""
    ours = np.median(own)
    other = np.median(theirs)
    return [measure, ours, np.percentile(own, 99), peer, other, ours / other]


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table, with numbers to three digits."""
    print(f"\n{title}\n")
    for row in [heads, ["---"] * len(heads), *rows]:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "yes" if value else "**no**"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
