"""Arms that are part of a larger robot: on a carrier, one of two, and with a gas spring."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simulation.contact.arms import Arm
from simulation.contact.cell import Cell, Reading
from simulation.contact.jobs import roam

CARRIER = {  # each joint's type, axis and origin
    "drive": ("prismatic", "1 0 0", "0 0 0"),
    "turn": ("revolute", "0 0 1", "0 0 0"),
    "tilt": ("revolute", "0 1 0", "0.2 0 0.5"),
}
_CARRIER_DRIVES = {"home": 0, "kp": 2e5, "kd": 1e4, "coulomb": 1, "viscous": 10, "armature": 30}
_MOUNT = "mount"
BAXTER = Arm(
    "baxter",
    "arms/baxter.urdf",
    "right_gripper",
    (0, -0.5, 0, 1.3, 0, 0.8, 0) * 2,
    joints=tuple(
        f"{side}_{joint}"
        for side in ("right", "left")
        for joint in ("s0", "s1", "e0", "e1", "w0", "w1", "w2")
    ),
    kp=(1500, 1500, 1500, 1500, 300, 300, 200) * 2,
    kd=(80, 80, 80, 80, 10, 10, 5) * 2,
    coulomb=(1.0,) * 14,
    viscous=(0.7,) * 14,
    armature=(0.1,) * 14,
    noise=0.05,
    tool_mass=0.001,
    geared=0.3,
)


class Pushed(NamedTuple):
    """A log, and the times at which the tool was pushed for a second."""

    log: Reading
    pushes: list[float]


def carrier_urdf(arm: Arm) -> str:
    """Return the arm's URDF on a carrier that drives, turns and tilts."""
    links = ["floor", "drive_link", "turn_link", _MOUNT]
    joints = "".join(
        f'<link name="{parent}"/><joint name="{name}" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{origin}"/><axis xyz="{axis}"/>'
        '<limit effort="2000" velocity="2" lower="-3" upper="3"/></joint>'
        for (name, (kind, axis, origin)), parent, child in zip(
            CARRIER.items(), links, links[1:], strict=False
        )
    )
    root = "panda_link0" if arm.name == "panda" else "world"
    urdf = arm.urdf.read_text("utf-8").replace(f'"{root}"', f'"{_MOUNT}"')
    return urdf.replace("</robot>", joints + "</robot>")


def carried(arm: Arm, seed: int) -> Pushed:
    """Work on the carrier, which moves from 30 s on. The log has the carrier's joints first.

    They report no effort. The IMU is noisy and biased, and has half the joints' rate.
    """
    drives = {key: (value,) * 3 + getattr(arm, key) for key, value in _CARRIER_DRIVES.items()}
    whole = replace(arm, joints=(*CARRIER, *arm.joints), imu_link=_MOUNT, **drives)
    cell = Cell(whole, seed, furnished=False, urdf=carrier_urdf(arm))
    own_reach = [0.5, 0.3, 0.3, 0.3] + [0.6] * (len(arm.joints) - 4)
    pushes: list[float] = []
    while (now := cell.data.time) < 90:
        reach = np.r_[np.array([0.7, 0.8, 0.25]) * (now > 30), own_reach]
        goal = whole.home + reach * cell.rng.uniform(-1, 1, len(reach))
        cell.move_joints(goal, cell.rng.uniform(1.5, 3))
        cell.wait(0.3)
        if now > 55 + 10 * len(pushes) and len(pushes) < 3:
            pushes.append(_push(cell, 15 if arm.geared < 1 else 80))
    log = cell.log()
    log.effort[:, :3] = np.nan
    log.imu[:] += cell.rng.normal(0, np.repeat([0.03, 0.002], 3), log.imu.shape)
    log.imu[:] += cell.rng.normal(0, np.repeat([0.05, 0.003], 3))
    log.imu[1::2] = np.nan
    return Pushed(log, pushes)


def two_arms(arm: Arm, seed: int) -> Pushed:
    """Move both arms. The right hand is pushed, and later gets 1 kg."""
    roam(cell := Cell(arm, seed, furnished=False))
    pushed = _push(cell, 20)
    roam(cell, 4)
    cell.model.body_mass[cell.tool] += 1
    roam(cell, 12)
    return Pushed(cell.log(), [pushed])


def wide_moves(arm: Arm, seed: int) -> Reading:
    """Move widely for 70 s."""
    roam(cell := Cell(arm, seed, furnished=False), 70, reach=1.2)
    return cell.log()


def with_gas_spring(log: Reading, arm: Arm) -> Reading:
    """Add a spring on the second joint that bears most of the arm's weight."""
    angle = log.position[:, 1] - arm.home[1]
    curve = np.sin(angle) * (0.35 / (1.35 - np.cos(angle))) ** 1.4
    effort = log.effort.copy()
    effort[:, 1] += 1.5 * abs(effort[:, 1]).max() * curve
    return log._replace(effort=effort)


def _push(cell: Cell, newtons: float) -> float:
    """Push the tool sideways for a second, and return when that began."""
    start = cell.data.time
    cell.data.xfrc_applied[cell.tool, :3] = 0, newtons, 0
    cell.wait(1)
    cell.data.xfrc_applied[:] = 0
    cell.wait(0.5)
    return start
