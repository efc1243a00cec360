"""The frozen error on unseen poses, after 30 s of `torques teach` and after 30 s of work."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.physical import samples
from benchmarks.report import print_table
from benchmarks.scenarios import run
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._tools.teach.bounds import Bounds
from dense_armor_ros._tools.teach.design import design
from dense_armor_ros.arm import ArmLearner
from simulation.arms import PANDA, STEP, TX40, chain_model, least_jerk
from simulation.rigid import Job, plan, simulate

SECONDS = 30.0


def teaching_motion(arm: Any, reach: float = 1.0) -> np.ndarray:
    """Return what `torques teach` gives from the arm's home, with that `--range`."""
    robot = Robot(Urdf(arm.urdf))
    path = design(robot, Bounds(robot, arm.home, [reach], 0.4, None), SECONDS)
    return path(np.arange(0.0, SECONDS, STEP))


def unseen_motion(job: Any) -> np.ndarray:
    """Return work between places that the job's own cycle does not visit."""
    limits = chain_model(job.arm).jnt_range
    rng = np.random.default_rng(1000 + job.seed)
    return plan(replace(job, roam=True), limits, rng)[0]


def far_motion(job: Any) -> np.ndarray:
    """Return moves between poses from all over the joints' ranges, at the work cell's pace."""
    rng = np.random.default_rng(1000 + job.seed)
    lower, upper = (chain_model(job.arm).jnt_range + np.array([0.15, -0.15])).T
    rows = np.array([job.arm.home], float)
    steps = round(job.seconds / STEP)
    while len(rows) < steps:
        way = rng.uniform(lower, upper) - rows[-1]
        done = np.r_[least_jerk(1.6 * abs(way).max()), np.ones(300)]
        rows = np.r_[rows, rows[-1] + np.outer(done, way)]
    return rows[:steps]


def errors_after(job: Any, teaching: np.ndarray) -> list[list[float]]:
    """For far poses and near ones: the error after work, after teaching, and after those poses."""

    def frozen_error(lesson: Any, test: Any) -> float:
        learner = ArmLearner(job.arm.urdf)
        run(learner, samples(lesson))
        learner.learning = False
        return run(learner, samples(test)).rmse(0.5)

    lessons = simulate(job), simulate(job, teaching)
    tests = (simulate(job, motion(job)) for motion in (far_motion, unseen_motion))
    return [[frozen_error(lesson, test) for lesson in (*lessons, test)] for test in tests]


def main() -> None:
    """Print the table."""
    rows = []
    for name, arm, reach in (
        ("Panda", PANDA, 1.0),
        ("TX40", TX40, 1.0),
        ("TX40, --range 3", TX40, 3.0),
    ):
        teaching = teaching_motion(arm, reach)
        errors = [errors_after(Job(arm, seed, SECONDS), teaching) for seed in range(10, 15)]
        for poses, each in zip(("whole range", "near"), np.swapaxes(errors, 0, 1), strict=True):
            work, taught, best = each.mean(0)
            ratios = " ".join(f"{ratio:.2f}" for ratio in each[:, 1] / each[:, 0])
            rows.append([name, poses, work, taught, best, taught / work, ratios])
    heads = ["Arm", "Poses", "After work", "After teaching", "After the test", "Ratio", "By seed"]
    print_table("Frozen error on unseen poses, in Nm", heads, rows)


if __name__ == "__main__":
    main()
