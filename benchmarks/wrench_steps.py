"""Time steps with the wrench, in whichever version of the package is on the path.

`benchmarks.release` runs this file, so it may use only the public names of version 0.2.0. For each
line of its input it takes the next samples, and prints their times in µs.
"""

import sys
import time

import numpy as np

from dense_armor_ros.arm import ArmLearner, Sample


def main() -> None:
    """Read a table of time, position, velocity and effort, and step through it on demand."""
    table = np.load(sys.argv[1])
    samples = [(Sample(row[0], row[1:8], row[8:15]), row[15:]) for row in table]
    learner = ArmLearner("panda")
    for line in sys.stdin:
        start, end = map(int, line.split())
        times = []
        for sample, effort in samples[start:end]:
            began = time.perf_counter()
            learner.predict_one(sample)
            learner.learn_one(sample, effort)
            _ = learner.external_wrench, learner.external_wrench_stddev
            times.append(1e6 * (time.perf_counter() - began))
        print(*times, flush=True)


if __name__ == "__main__":
    main()
