"""An arm with elastic joints, under a position controller at the motors. Each seed draws another.

    link:   M(q) q'' + b(q, q') = s - cable(q) - seal friction + J'w
    motor:  I p'' = u - s - friction(p', s, warmth),    s = K (p - q) + D (p' - q')

The motor's friction is LuGre's, with Stribeck's dip, a share of the load, and ripple. The arm
reports p and p', and as effort either u (from motor current) or s (from a sensor behind the gear).
"""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np

from simulation.arms import STEP, Arm, chain_model, joint_inertias, joint_names
from simulation.log import Log

_PRESLIDING = 3e-4  # rad

Knots = list[tuple[float, float]]
"""Times and values, with straight lines between them."""


@dataclass
class Script:
    """What is to happen. The arrays have a row for each step."""

    path: np.ndarray
    force: np.ndarray  # N on the tool, in the base frame
    mass: Knots  # kg at the tip, beyond the URDF
    warmth: Knots  # 0 is cold, and 1 warm
    wear: Knots  # factor on the second joint's friction


def simulate(arm: Arm, script: Script, rate: int, rng: np.random.Generator) -> Log:
    """Follow the script, and report at that rate in Hz."""
    model = chain_model(arm)
    data = mujoco.MjData(model)
    joints = model.nv
    part = model.body("part").id
    limit = model.jnt_actfrcrange[:, 1].copy()
    model.jnt_limited[:] = model.jnt_actfrclimited[:] = 0

    def drawn(share: float) -> np.ndarray:
        return share * limit * rng.uniform(0.7, 1.3, joints)

    stiffness = drawn(130.0)
    rotor = drawn(0.012) * np.sqrt(limit / limit.max())
    coulomb = drawn(0.035)
    viscous = drawn(0.04)
    cable = drawn(0.003)
    seals = drawn(0.005)
    warming = rng.uniform(0.15, 0.3) * rng.uniform(0.85, 1.15, joints)
    offset = rng.normal(0, 0.002, joints) * limit
    model.body_mass[:] *= rng.uniform(0.95, 1.05, model.nbody)
    model.body_ipos[:] += rng.normal(0, 0.003, model.body_ipos.shape)
    model.body_ipos[part] = rng.normal((0, 0, 0.06), 0.02)
    model.dof_armature[:] = 4 * STEP**2 * stiffness  # keeps a light link's step stable
    mujoco.mj_setConst(model, data)

    time = np.arange(len(script.path)) * STEP
    speed = np.gradient(script.path, STEP, axis=0)
    mass, warmth, wear = (
        np.interp(time, *zip(*knots, strict=True))
        for knots in (script.mass, script.warmth, script.wear)
    )
    data.qpos[:] = script.path[0]
    model.body_mass[part] = mass[0] + 1e-6
    inertia = rotor + joint_inertias(model, data)
    forward = inertia * np.gradient(speed, STEP, axis=0)
    data.qpos[:] -= data.qfrc_bias / stiffness

    angle = script.path[0].copy()
    (turning, bristles, integral) = np.zeros((3, joints))
    rows = []
    q = data.qpos
    v = data.qvel
    every = round(1 / (rate * STEP))
    bristle_rate = STEP / _PRESLIDING * coulomb
    for k, goal in enumerate(script.path):
        if k % 20 == 0:
            left = 1.0 - warming * warmth[k]
            dry = coulomb * left * np.where(np.arange(joints) == 1, wear[k], 1.0)
            wet = viscous * left**2
            drag = cable * ((q - script.path[0]) ** 3 + 0.5 * np.sin(2 * q))
        model.body_mass[part] = mass[k] + 1e-6
        model.body_inertia[part] = 0.003 * mass[k] + 1e-9
        data.xfrc_applied[part, :3] = script.force[k]
        mujoco.mj_step1(model, data)
        spring = stiffness * (angle - q + 0.002 * (turning - v))
        error = goal - angle
        pace = np.abs(turning)
        integral += STEP * error
        feedback = inertia * (1600 * (error + 5 * integral) + 60 * (speed[k] - turning))
        torque = feedback + data.qfrc_bias + forward[k]
        level = (dry + 0.04 * np.abs(spring)) * (1 + 0.3 * np.exp(-1000 * pace * pace))
        bristles = (bristles + bristle_rate * turning) / (1 + bristle_rate * pace / level)
        friction = bristles + wet * np.copysign(pace**0.75, turning)
        friction += 0.05 * coulomb * np.sin(200 * angle)
        data.qfrc_applied[:] = spring - drag - seals * np.tanh(50 * v)
        if k % every == 0:
            felt = script.force[k] @ data.xmat[part].reshape(3, 3)
            effort = torque if arm.effort_from == "motor" else spring
            rows.append(np.concatenate((felt, angle, turning, effort)))
        turning += STEP * (torque - spring - friction) / rotor
        angle += STEP * turning
        mujoco.mj_step2(model, data)

    table = np.array(rows)
    position, velocity, effort = np.split(table[:, 3:], 3, axis=1)
    noise = limit * (0.002 if arm.effort_from == "motor" else 0.001)
    return Log(
        joint_names(model),
        time[::every],
        position.round(5),
        velocity + rng.normal(0, 0.001, velocity.shape),
        effort + offset + rng.normal(0, noise, effort.shape),
        mass[::every],
        force=table[:, :3],
    )
