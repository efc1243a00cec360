"""Two hours of motion, and an hour at rest, both offline."""

import itertools

import psutil

from benchmarks.report import print_table
from benchmarks.scenarios import PANDA, after_rest, run
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.optim._presets import OPTIMIZERS

_TEN_MINUTES = 30_000  # samples


def main() -> None:
    """Print the tables."""
    rows = [[f"`{name}`", after_rest(name)] for name in OPTIMIZERS]
    print_table("An hour at rest", ["Optimizer", "Error after, over error before"], rows)

    learner = ArmLearner()
    readings = PANDA.arm(2 * 3600.0).readings()
    rows = []
    contacts = 0
    for part in range(1, 2 * 6 + 1):
        result = run(learner, itertools.islice(readings, _TEN_MINUTES))
        contacts += len(result.onsets())
        if part in (6, 2 * 6):
            memory = psutil.Process().memory_info().rss / 2**20
            rows.append([part // 6, part * _TEN_MINUTES, f"{result.rmse():.4f}", memory, contacts])
    heads = ["Hours", "Samples", "RMSE of the last 10 minutes, Nm", "Memory, MiB", "Contacts"]
    print_table("Soak", heads, rows)


if __name__ == "__main__":
    main()
