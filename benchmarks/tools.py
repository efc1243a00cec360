"""What `torques tune` saves over replays, and how `torques replay` scales."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.recordings import BAG, write_csv
from benchmarks.report import print_table
from benchmarks.scenarios import PANDA
from dense_armor_ros._cli.playback import score
from dense_armor_ros.arm._optimizers import OPTIMIZERS

_TRIALS, _TIMED = 256, 8


def _torques(*arguments: object) -> tuple[float, float]:
    """Run the command, and return its seconds and its peak memory in MiB."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "dense_armor_ros._cli.main", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    """Print the tables."""
    with tempfile.TemporaryDirectory() as folder:
        rows, file = [], Path(folder, "arm.csv")
        for seconds in (200.0, 2000.0):
            write_csv(file, PANDA.arm(seconds))
            rows.append([round(50 * seconds), *_torques("replay", file, "--out", f"{file}.out")])
        print_table("`torques replay --out`", ["Samples", "Seconds", "Peak memory, MiB"], rows)

        rows, messages = [], BAG.messages()
        for name in OPTIMIZERS:
            options = BAG.path, "--optimizer", name, "--freeze-after", BAG.freeze
            tune = _torques("tune", *options, "--out", Path(folder, "tuned.yaml"))[0]
            commands = (
                sum(_torques("replay", *options)[0] for _ in range(_TIMED)) * _TRIALS / _TIMED
            )
            began = time.perf_counter()
            for _ in range(_TIMED):
                score(BAG.settings(name), messages, BAG.freeze)
            calls = (time.perf_counter() - began) * _TRIALS / _TIMED
            rows.append([f"`{name}`", tune, commands, commands / tune, calls, calls / tune])
    heads = ["", "`tune`, s", "256 `replay`s, s", "Ratio", "The same in one process, s", "Ratio"]
    print_table(f"256 settings on the Panda bag; replays scaled up from {_TIMED}", heads, rows)


if __name__ == "__main__":
    main()
