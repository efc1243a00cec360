"""A rigid arm at ordinary work: a position controller, stiction, stops, parts and pushes.

The arm differs from its URDF in masses, centres of mass, rotor inertia, friction, ripple and
sensor offsets. Its effort is the controller's torque plus noise.
"""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np

from simulation.arms import PANDA, STEP, Arm, chain_model, joint_inertias, joint_names, least_jerk
from simulation.log import Log

_LIFT_OFF = 0.1  # s in which a part's weight passes to or from the arm
_PUSH_RAMP = 0.04  # s in which a push builds up


@dataclass(frozen=True)
class Job:
    """What the arm does. A pair is a range from which values are drawn."""

    arm: Arm = PANDA
    seed: int = 0
    seconds: float = 120.0
    rate: int = 50  # Hz; a divisor of 1000
    profile: str = "min_jerk"  # or "trapezoid"
    roam: bool = False  # new waypoints in each cycle
    quiet: float = 30.0  # s before the first part, push or wear
    parts: tuple[float, float] | None = None  # kg
    push: float = 0.0  # N, on one of the last four links
    push_seconds: tuple[float, float] = (0.3, 1.2)
    push_pause: tuple[float, float] = (4.0, 7.0)
    wear: float = 1.0  # factor that the second joint's friction has reached at the end
    gravity: tuple[float, float, float] = (0.0, 0.0, -9.81)  # in the base frame


def plan(job: Job, limits: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, list]:
    """Return the desired positions at each step, and the load's changes as (time, mass)."""
    home = np.array(job.arm.home, float)
    rows = []
    changes = []
    here = home
    steps = 0

    def near(centre: np.ndarray, reach: float) -> np.ndarray:
        pose = centre + rng.uniform(-reach, reach, len(home))
        return np.clip(pose, limits[:, 0] + 0.15, limits[:, 1] - 0.15)

    def go(goal: np.ndarray, dwell: float) -> None:
        nonlocal here, steps
        done = least_jerk(max(0.5, 1.6 * np.abs(goal - here).max()))
        if job.profile == "trapezoid":
            time = np.linspace(0, 1, len(done))
            done = np.cumsum(np.minimum(np.minimum(time, 1 - time), 0.25))
            done /= done[-1]
        rows.extend([here + np.outer(done, goal - here), np.tile(goal, (round(dwell / STEP), 1))])
        here = goal
        steps = steps + len(done) + round(dwell / STEP)

    go(home, 1.0)
    stations = None
    while steps * STEP < job.seconds:
        if stations is None or job.roam:
            stations = [(above, near(above, 0.25)) for above in (near(home, 0.7), near(home, 0.7))]
        loaded = job.parts and steps * STEP > job.quiet
        masses = rng.uniform(*job.parts) if loaded else 0.0, 0.0
        for (above, spot), mass in zip(stations, masses, strict=True):
            go(above, 0.1)
            go(near(spot, 0.05), 0.6)
            if loaded and steps * STEP < job.seconds:
                changes.append((steps * STEP - 0.2, mass))
            go(above, 0.1)
        go(home, rng.uniform(0.3, 2.0))
    return np.concatenate(rows)[: round(job.seconds / STEP)], changes


class Plant:
    """The true arm of one seed, and the nominal model that its controller has."""

    def __init__(self, job: Job, rng: np.random.Generator) -> None:
        """Draw how the arm differs from its URDF."""
        self.nominal, self.model = nominal, model = chain_model(job.arm), chain_model(job.arm)
        self.data = mujoco.MjData(model)
        joints = model.nv
        model.opt.gravity[:] = nominal.opt.gravity[:] = job.gravity
        limit = model.jnt_actfrcrange[:, 1]
        size = np.sqrt(limit * limit.max())
        self.coulomb = job.arm.friction * size * rng.uniform(0.7, 1.4, joints)
        self.offset = rng.normal(0, 0.003, joints) * size
        self.noise = 0.12 * job.arm.friction * size
        model.body_mass[:] *= rng.uniform(0.94, 1.06, model.nbody)
        model.body_ipos[:] += rng.normal(0, 0.003, model.body_ipos.shape)
        model.dof_armature[:] = nominal.dof_armature[:] = job.arm.rotor * size / size.max()
        model.dof_damping[:] = self.coulomb * rng.uniform(0.4, 1.0, joints)
        model.dof_frictionloss[:] = self.coulomb
        model.dof_solimp[:, :2] = 0.995
        model.dof_solref[:, 0] = 0.004
        mujoco.mj_setConst(model, self.data)

    def hold(self, mass: float) -> None:
        """Put a part of that many kg at the tip."""
        part = self.model.body("part").id
        self.model.body_mass[part] = mass + 1e-6
        self.model.body_inertia[part] = mass * 0.002 + 1e-9
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))

    def draw_push(self, newtons: float, rng: np.random.Generator) -> tuple[int, np.ndarray]:
        """Return a link and a force that friction cannot hide, and that looks like no weight."""
        jacobian = np.zeros((3, self.model.nv))
        for _ in range(1000):
            link = rng.choice(self.model.jnt_bodyid[-4:])
            direction = rng.normal(size=3)
            force = newtons * direction / np.linalg.norm(direction)
            mujoco.mj_jacBodyCom(self.model, self.data, jacobian, None, link)
            if abs(force[2]) < 0.85 * newtons and (abs(force @ jacobian) / self.coulomb).max() > 5:
                return link, force
        raise ValueError(f"a push of {newtons} N is too weak for this arm's friction")


def simulate(job: Job, path: np.ndarray | None = None) -> Log:
    """Run the job. With a `path` of positions for each step, the arm follows that instead."""
    rng = np.random.default_rng(job.seed)
    plant = Plant(job, rng)
    model = plant.model
    data = plant.data
    ideal = mujoco.MjData(plant.nominal)
    desired, changes = plan(job, model.jnt_range, rng) if path is None else (path, [])
    speed = np.gradient(desired, STEP, axis=0)
    acceleration = np.gradient(speed, STEP, axis=0)
    time = np.arange(len(desired)) * STEP
    knots = [(0.0, 0.0)]
    for start, after in changes:
        knots += [(start, knots[-1][1]), (start + _LIFT_OFF, after)]
    mass = np.interp(time, *zip(*knots, strict=True))
    worn = plant.coulomb[1] * np.interp(time, [job.quiet, job.seconds], [1.0, job.wear])

    data.qpos[:] = desired[0]
    inertia = joint_inertias(model, data)
    kp = inertia * 50.0**2
    kd = inertia * 70.0
    ki = inertia * 50.0**2 * 4
    rows = []
    pushes = []
    integral = np.zeros(model.nv)
    push_start = job.quiet + rng.uniform(*job.push_pause) if job.push else np.inf
    push_end = -1.0
    for k, now in enumerate(time):
        if mass[k] != mass[k - 1] and k:
            if mass[k - 1] == 0:
                model.body_ipos[model.body("part").id] = rng.normal(0, 0.015, 3)
            plant.hold(mass[k])
        if now >= push_start:
            end = now + rng.uniform(*job.push_seconds)
            push_start = now + 0.25  # tried again then, if a change of the load is near
            if all(not now - 1.0 < at < end + 0.7 for at, _ in changes) and end < job.seconds - 1:
                (link, force) = plant.draw_push(job.push, rng)
                push_end = end
                pushes.append((now, end, model.body(link).name))
                push_start = end + rng.uniform(*job.push_pause)
        data.xfrc_applied[:] = 0
        if now < push_end:
            ramp = min(1, (now - pushes[-1][0]) / _PUSH_RAMP, (push_end - now) / _PUSH_RAMP)
            data.xfrc_applied[link, :3] = force * ramp
        model.dof_frictionloss[1] = worn[k]

        ideal.qpos[:] = desired[k]
        ideal.qvel[:] = speed[k]
        ideal.qacc[:] = acceleration[k]
        mujoco.mj_inverse(plant.nominal, ideal)
        error = desired[k] - data.qpos
        integral += error * STEP
        torque = ideal.qfrc_inverse + kp * error + kd * (speed[k] - data.qvel) + ki * integral
        data.qfrc_applied[:] = torque - 0.1 * plant.coulomb * np.sin(40 * data.qpos)
        if k % (1000 // job.rate) == 0:
            rows.append(np.concatenate(([now, mass[k]], data.qpos, data.qvel, torque)))
        mujoco.mj_step(model, data)

    table = np.array(rows)
    position, velocity, effort = np.split(table[:, 2:], 3, axis=1)
    return Log(
        joint_names(model),
        table[:, 0],
        np.round(position / 2e-5) * 2e-5,
        velocity + rng.normal(0, 0.001, velocity.shape),
        effort + plant.offset + rng.normal(0, plant.noise, effort.shape),
        table[:, 1],
        changes,
        pushes,
        coulomb=plant.coulomb,
    )
