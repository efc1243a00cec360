"""A step that reads the wrench and its stddev, beside version 0.2.0, on the real 1 kHz Panda log.

Each version runs in a process of its own, and the two take turns.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.recordings import PANDA_1KHZ
from benchmarks.report import print_table

_CHECKOUT = Path(__file__).parents[1]
_RELEASE = "8fc8723"
_RUNS = 5
_TURN = 500  # samples
_MEASURES = {  # each with the most that its ratio may be
    "Mean": (np.mean, 0.8),
    "99.7th percentile": (lambda times: np.percentile(times, 99.7), 0.8),
}


def _built_release() -> Path:
    """Take the release out of git and compile it, once."""
    folder = _CHECKOUT / ".cache" / _RELEASE
    if not (folder / "built").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=_CHECKOUT)
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        build = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
        subprocess.run(build, cwd=folder, check=True)
        (folder / "built").touch()
    return folder


def _one_run(versions: list[Path], table: Path, samples: int) -> np.ndarray:
    """Return each version's time for each sample."""
    command = [sys.executable, Path(__file__).with_name("wrench_steps.py"), table]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    times: list[list[str]] = [[] for _ in versions]
    with ExitStack() as stack:
        workers = [
            stack.enter_context(
                subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(root)}, **pipes)
            )
            for root in versions
        ]
        for start in range(0, samples, _TURN):
            for worker, own in zip(workers, times, strict=True):
                print(start, start + _TURN, file=worker.stdin, flush=True)
                own += worker.stdout.readline().split()
    return np.array(times, float)


def main() -> None:
    """Print the table."""
    if not PANDA_1KHZ.at_hand:
        print("The step beside version 0.2.0 is left out: it needs RECORDINGS.")
        return
    versions = [_CHECKOUT, _built_release()]
    log = [np.r_[m.stamp, m.position, m.velocity, m.effort] for m in PANDA_1KHZ.messages()]
    with tempfile.TemporaryDirectory() as folder:
        np.save(table := Path(folder, "log.npy"), log)
        runs = [_one_run(versions, table, len(log)) for _ in range(_RUNS)]
    rows = []
    for name, (measure, target) in _MEASURES.items():
        now, before = np.transpose([[measure(times) for times in run] for run in runs])
        ratio = np.median(now / before)
        rows.append([name, np.median(now), np.median(before), ratio, target, ratio <= target])
    heads = ["Step", "Now, µs", "0.2.0, µs", "Ratio", "Target", "Met"]
    print_table(f"With the wrench and its stddev; medians of {_RUNS} runs", heads, rows)


if __name__ == "__main__":
    main()
