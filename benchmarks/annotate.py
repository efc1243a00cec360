"""`torques annotate`: its error on robosuite's logs at several rates, its speed and memory."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from benchmarks.report import print_table
from benchmarks.scorecard import outside
from benchmarks.scorecard.outside import LOW_RATES
from simulation.datasets import cut, write_lerobot

_LOGS = ["policy-Panda", "hose-IIWA", "guide-Panda", "guide-UR5e", "door-Panda", "balancer-Panda"]


def _errors(name: str, rate: float) -> str:
    figures = outside.annotated(name, rate)
    within = 1.0 - figures["outside_2_sigma"]
    return f"{figures['newtons']:.2f} ({figures['baseline_newtons']:.2f}), {within:.0%}"


def accuracy() -> None:
    """Print the errors, for episodes of 8 s."""
    with Pool() as pool:
        cells = iter(pool.starmap(_errors, itertools.product(_LOGS, LOW_RATES), chunksize=1))
    rows = ([name, *(next(cells) for _ in LOW_RATES)] for name in _LOGS)
    title = "Force error in N (the baseline's), and the share within 2 stddev"
    print_table(title, ["Log", *(f"{rate} Hz" for rate in LOW_RATES)], rows)


def scale() -> None:
    """Print the peak memory for two sizes, and the speed on one core from their difference."""
    log = outside.OutsideLog.read("door-Panda", 50)
    episodes = cut(log.position, log.velocity, log.effort, 200)[:-1]
    rows = []
    for count in (100, 1000):
        with tempfile.TemporaryDirectory() as scratch:
            repeated = list(itertools.islice(itertools.cycle(episodes), count))
            data = write_lerobot(Path(scratch, "data"), repeated, 50)
            arguments = [data, "--out", Path(scratch, "out"), "--urdf", log.urdf, "--jobs", "1"]
            began = time.perf_counter()
            command = [Path(sys.executable).with_name("torques"), "annotate", *arguments]
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            rows.append(
                [count, usage.ru_maxrss / 1024, time.perf_counter() - began, usage.ru_utime]
            )
    print_table("Episodes of 4 s at 50 Hz", ["Episodes", "Peak MB", "Seconds", "CPU seconds"], rows)
    more_episodes, _, _, more_seconds = np.diff(rows, axis=0)[0]
    print(
        f"\nAfter learning: {4.0 * more_episodes / more_seconds:.0f} times real time on one core."
    )


if __name__ == "__main__":
    accuracy()
    scale()
