"""Tracking error in closed loop in MuJoCo, with the URDF's feed-forward and with ours."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from benchmarks.compiled import CompiledHeader
from benchmarks.physical import samples
from benchmarks.report import HEADS, interleave, print_table, versus
from benchmarks.scenarios import PANDA as PANDA_RIG
from benchmarks.scenarios import run
from benchmarks.teach import SECONDS, teaching_motion, unseen_motion
from dense_armor_ros._tools.export.header import as_header
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from simulation.arms import PANDA, TX40, joint_inertias
from simulation.rigid import Job, Plant, simulate

TERMS = ("inertia", "gravity", "friction", "payload")
BANDWIDTH = 20.0  # rad/s, of a critically damped PD controller
STRIDE = 10  # steps between a plan's points; effort is interpolated, as a controller does


def taught(job: Any, teaching: np.ndarray) -> tuple[ArmLearner, mujoco.MjModel, np.ndarray]:
    """Return a learner that has seen the motion, the arm that made it, and its true friction."""
    learner = ArmLearner(job.arm.urdf)
    plant = Plant(job, np.random.default_rng(job.seed))
    run(learner, samples(simulate(job, teaching)))
    return learner, plant.model, plant.coulomb


def tracking_error(
    plant: mujoco.MjModel,
    coulomb: np.ndarray,
    desired: np.ndarray,
    learner: ArmLearner | CompiledHeader,
) -> float:
    """Return the RMS error in rad, over all joints, under PD control and that feed-forward."""
    step = plant.opt.timestep
    data = mujoco.MjData(plant)
    steps = np.arange(len(desired))
    speed = np.gradient(desired, step, axis=0)
    plan = np.array([desired, speed, np.gradient(speed, step, axis=0)])[:, ::STRIDE]
    efforts = learner.feed_forward(*plan, terms=TERMS)
    forward = np.transpose([np.interp(steps, steps[::STRIDE], joint) for joint in efforts.T])

    data.qpos[:] = desired[0]
    inertia = joint_inertias(plant, data)
    errors = np.empty_like(desired)
    for k in steps:
        errors[k] = desired[k] - data.qpos
        feedback = BANDWIDTH**2 * errors[k] + 2.0 * BANDWIDTH * (speed[k] - data.qvel)
        ripple = 0.1 * coulomb * np.sin(40 * data.qpos)  # as in the work cell
        data.qfrc_applied[:] = forward[k] + inertia * feedback - ripple
        mujoco.mj_step(plant, data)
    return float(np.sqrt(np.mean(errors**2)))


def compiled(learner: ArmLearner) -> CompiledHeader:
    """Export a learner's model as a C++ header, and compile that."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "arm.hpp")
        model = estimator_of(learner).physical_model
        text = as_header(model, model.regressor.robot.gravity, "learned")
        path.write_text(text, encoding="utf-8")
        return CompiledHeader(path)


def call_times() -> list[list[Any]]:
    """Time a Panda's feed-forward in C++ and in Python, beside `pinocchio.rnea` from Python."""
    learner = ArmLearner()
    run(learner, PANDA_RIG.arm(20.0).readings())
    header = compiled(learner)
    robot = estimator_of(learner).robot
    states = robot.typical_states(200)
    plan = states.swapaxes(0, 1)
    model = robot.model
    data = robot.data
    points = list(map(tuple, states))
    contenders = {
        "rnea": lambda _: [pin.rnea(model, data, *point) for point in points],
        "C++ header": lambda _: header.feed_forward(*plan, terms=TERMS),
        "Python": lambda _: [learner.feed_forward(*point, terms=TERMS) for point in points],
    }
    times = {
        name: each / len(points) for name, each in interleave(contenders, range(30), 1).items()
    }
    return [versus(name, times[name], "rnea", times["rnea"]) for name in ("C++ header", "Python")]


def errors_of(job: Any, teaching: np.ndarray) -> list[float]:
    """Return the error on 15 s of unseen work: with the URDF, the model, and its header."""
    learner, plant, coulomb = taught(job, teaching)
    desired = unseen_motion(replace(job, seconds=15.0))
    learners = ArmLearner(job.arm.urdf), learner, compiled(learner)
    return [tracking_error(plant, coulomb, desired, each) for each in learners]


def main() -> None:
    """Print the tables."""
    print_table("One call", HEADS, call_times())
    rows = []
    for name, arm in (("Panda", PANDA), ("TX40", TX40)):
        teaching = teaching_motion(arm)
        jobs = [Job(arm, seed, SECONDS) for seed in range(10, 15)]
        urdf, ours, header = 1e3 * np.transpose([errors_of(job, teaching) for job in jobs])
        factors = " ".join(f"{factor:.1f}" for factor in urdf / ours)
        rows.append(
            [name, urdf.mean(), ours.mean(), header.mean(), urdf.mean() / ours.mean(), factors]
        )
    print_table(
        "Tracking error",
        ["Arm", "URDF, mrad", "Learned, mrad", "C++ header, mrad", "Factor", "By seed"],
        rows,
    )


if __name__ == "__main__":
    main()
