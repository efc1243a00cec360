"""What the physical model costs in accuracy, and how true and how quick the report is."""

import contextlib
import io
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.recordings import BAG, PANDA_1KHZ, PANDA_50HZ, TX40, Recording
from benchmarks.report import print_table
from benchmarks.scenarios import run
from dense_armor_ros import checkpoint
from dense_armor_ros._cli.main import main as torques
from dense_armor_ros._robot.bodies import pseudo_inertia
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros._tools.report.figures import joint_figures
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of, physically_consistent
from simulation import arms
from simulation.cache import rigid_log
from simulation.rigid import Job


def samples(log: Any) -> list[Any]:
    """Return a log of the work cell as readings."""
    return list(zip(log.time, log.position, log.velocity, log.effort, strict=True))


def frozen_errors(recording: Recording) -> dict[str, float]:
    """Freeze, and score the rest with the estimate as it is and with the physical model."""
    pipeline = Pipeline(recording.settings())
    model = None
    errors = []
    for step in play(pipeline, recording.messages(), recording.freeze):
        estimator = pipeline.estimator
        if step.urdf is None or estimator.served.learning:
            continue
        if model is None:
            model = estimator.model
            began = time.process_time()
            both = np.array([model.kalman.mean, physically_consistent(model)])
            seconds = time.process_time() - began
        errors.append(step.measured - step.urdf - both @ estimator.latest.rows)
    free, physical = np.sqrt(np.mean(np.square(errors), axis=(0, 2)))
    links = model.regressor.robot.inertial + model.regressor.named(both[0])["inertial"]
    return {
        "Inconsistent links": sum(np.linalg.eigvalsh(pseudo_inertia(p))[0] <= 0 for p in links),
        "Unconstrained, Nm": free,
        "Physical, Nm": physical,
        "Ratio": physical / free,
        "Solved in, ms": 1e3 * seconds,
    }


def friction_errors(job: Any, stops: tuple[float, ...]) -> np.ndarray:
    """Return each joint's Coulomb error at each stop: as a share, and in standard deviations."""
    log = rigid_log(job)
    learner = ArmLearner(job.arm.urdf)
    errors = []
    for start, end in zip((0.0, *stops), stops, strict=False):
        run(learner, [sample for sample in samples(log) if start <= sample[0] < end])
        figures = joint_figures(estimator_of(learner).model).values()
        value, stddev, _ = np.array([own["coulomb"] for own in figures]).T
        errors.append(abs(value - log.coulomb) / [log.coulomb, stddev])
    return np.array(errors)


def report_seconds(count: int) -> float:
    """Return the processor time of `torques report` on that many checkpoints of a real Panda."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        paths = [Path(folder, f"{index}.npz") for index in range(count)]
        torques(["replay", str(BAG.path), "--save", str(paths[0])])
        learner = checkpoint.load(paths[0])
        for path in paths[1:]:
            checkpoint.save(learner, path)
        began = time.process_time()
        torques(["report", *map(str, paths)])
        return time.process_time() - began


def main() -> None:
    """Print the tables."""
    found = {each.file: frozen_errors(each) for each in (BAG, PANDA_50HZ, PANDA_1KHZ, TX40)}
    rows = [[file, *figures.values()] for file, figures in found.items()]
    print_table("Frozen error", ["Recording", *found[BAG.file]], rows)
    print(f"\nA report on 200 checkpoints takes {report_seconds(200):.1f} s")

    stops = (30.0, 120.0)
    profiles = ("min_jerk", "trapezoid")
    jobs = [Job(arms.TX40, seed, profile=profiles[seed % 2]) for seed in range(100, 110)]
    errors = np.concatenate([friction_errors(job, stops) for job in jobs], axis=-1)
    rows = [
        [stop, len(share), np.median(share), share.max(), (share < 0.25).mean(), (z < 2).mean()]
        for stop, (share, z) in zip(stops, errors, strict=True)
    ]
    heads = ["Learned, s", "Joints", "Median error", "Largest", "Within 25%", "Within 2 stddev"]
    print_table("Coulomb friction of the simulated TX40", heads, rows)


if __name__ == "__main__":
    main()
