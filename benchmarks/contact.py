"""Contact on real touches."""

from typing import NamedTuple

import numpy as np

from benchmarks.recordings import TOUCHES, Recording
from benchmarks.report import print_table
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.replay.playback import play


class Touches(NamedTuple):
    """How flags agree with labels. A touch is found if it has an event that overlaps no other."""

    labelled: int
    delays: list[float]
    false: int


def _events(flags: np.ndarray) -> list[range]:
    edges = np.flatnonzero(np.diff(flags.astype(int), prepend=0, append=0))
    return [range(*pair) for pair in edges.reshape(-1, 2)]


def _table(recording: Recording) -> np.ndarray:
    return np.genfromtxt(recording.path, delimiter=",", names=True)


def judge(recording: Recording, flags: np.ndarray) -> Touches:
    """Compare a flag for each row with the recording's own labels."""
    table = _table(recording)
    labels = _events(table["label"] > 0)
    delays = {}
    false = 0
    for event in _events(flags):
        met = [label for label in labels if label.start < event.stop and event.start < label.stop]
        false += not met
        if len(met) == 1:
            delays.setdefault(met[0], table["time"][event.start] - table["time"][met[0].start])
    return Touches(len(labels), list(delays.values()), false)


def by_learner(recording: Recording, lead: float = np.inf) -> Touches:
    """Replay from a cold start, at most `lead` seconds before the first touch."""
    table = _table(recording)
    first = table["time"].searchsorted(table["time"][table["label"] > 0][0] - lead)
    steps = play(Pipeline(recording.settings()), recording.messages()[first:])
    return judge(recording, np.array([False] * first + [bool(step.contact) for step in steps]))


def by_tau_ext(recording: Recording, threshold: float) -> Touches:
    """Flag the rows where the norm of libfranka's estimate is over a threshold in Nm."""
    table = _table(recording)
    norm = np.linalg.norm([table[f"tau_ext{joint}"] for joint in range(7)], axis=0)
    return judge(recording, norm > threshold)


def _row(name: str, results: list[Touches]) -> list[object]:
    delays = [delay for result in results for delay in result.delays]
    found = f"{len(delays)} of {sum(result.labelled for result in results)}"
    each = ", ".join(f"{1e3 * np.median(r.delays):.0f}" if r.delays else "-" for r in results)
    false = ", ".join(str(result.false) for result in results)
    return [name, found, f"{1e3 * np.median(delays):.0f}" if delays else "-", each, false]


def main() -> None:
    """Print the tables."""
    rows = [_row("The learner", [by_learner(recording) for recording in TOUCHES])]
    for limit in (1.5, 2.0, 2.5, 3.0):
        rows.append(_row(f"`tau_ext` over {limit} Nm", [by_tau_ext(r, limit) for r in TOUCHES]))
    heads = ["Detector", "Found", "Median delay, ms", "By file", "False events by file"]
    print_table("Real touches: firm, medium, light", heads, rows)


if __name__ == "__main__":
    main()
