"""What the arm does in the cell. Each job starts with 30 s of free motion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from simulation.contact import arms
from simulation.contact.arms import HOLE, HOLE_DEPTH, PART, Arm
from simulation.contact.cell import Cell, Reading, smooth

FAULTS = {8: "missed_grip", 12: "wrong_load", 16: "dropped"}
"""By the number of the cycle, among the twenty of `picks`."""


def roam(cell: Cell, seconds: float = 30, reach: float = 0.6) -> None:
    """Make free moves of every joint, both ways."""
    cell.phase = "roam"
    end = cell.data.time + seconds
    joints = len(cell.dofs)
    share = np.r_[1, 0.5, 0.5, 0.5, np.ones(joints)][:joints]
    cell.wait(1)
    while cell.data.time < end:
        goal = cell.arm.home + reach * share * cell.rng.uniform(-1, 1, joints)
        cell.move_joints(goal, cell.rng.uniform(1, 2))
        cell.wait(0.2)


def pick_and_place(
    cell: Cell, mass: float, fault: str = "", dwell: float = 0.4, detour: float = 0.0
) -> None:
    """Do one cycle, rightly or with one of the `FAULTS`. A `detour` is seconds of free moves."""
    x, y = cell.rng.uniform(-0.04, 0.04, 2)
    cell.phase = "travel"
    cell.move_to([0.45 + x, 0.3 + y, 0.2], 1.5)
    cell.lay_part([0.45 + x, 0.3 + y, PART], mass / 2 if fault == "wrong_load" else mass)
    cell.line([0, 0, -0.17], 0.8)
    cell.phase = "grip"
    cell.announced = mass
    cell.wait(dwell / 2)
    if fault != "missed_grip":
        cell.grip()
    cell.wait(dwell / 2)
    cell.phase = "lift"
    cell.line([0, 0, 0.17], 0.8)
    cell.phase = "carry"
    cell.move_to([0.5, 0.05, 0.35], 1.0)
    if detour:
        roam(cell, detour, 0.5)
        cell.phase = "carry"
    if fault == "dropped":
        cell.release()
    cell.move_to([0.45 - y, -0.15 + x, 0.2], 1.2)
    cell.phase = "place"
    cell.line([0, 0, -0.17], 0.8)
    cell.wait(0.1)
    cell.announced = 0.0
    cell.wait(dwell / 2)
    cell.release()
    cell.wait(dwell / 2)
    cell.phase = "leave"
    cell.line([0, 0, 0.17], 0.8)


def circle(radius: float, turns: float = 1, smoothly: bool = True) -> Callable[[float], np.ndarray]:
    """Return a path for `Cell.press`."""

    def path(share: float) -> np.ndarray:
        angle = 2 * np.pi * turns * (smooth(share) if smoothly else share)
        return radius * np.array([np.cos(angle) - 1, np.sin(angle)])

    return path


def go_above_table(cell: Cell, at: Sequence[float] = (0.5, 0.1), gap: float = 0.097) -> None:
    """Travel to 0.1 m above a place, go down by `gap`, and stand."""
    cell.phase = "travel"
    cell.move_to([*at, 0.1], 1.5)
    cell.line([0, 0, -gap], 1)
    cell.phase = "hover"
    cell.wait(0.5)


def leave(cell: Cell, seconds: float = 1) -> None:
    """Rise by 0.1 m, and stand."""
    cell.phase = "leave"
    cell.line([0, 0, 0.1], seconds)
    cell.phase = "rest"
    cell.wait(1)


def press_and_wipe(cell: Cell, newtons: float, radius: float = 0.04) -> None:
    """Press on the table, and then wipe a circle."""
    go_above_table(cell)
    cell.phase = f"press{newtons:.0f}"
    cell.press(newtons, 4)
    cell.phase = f"wipe{newtons:.0f}"
    cell.press(newtons, 8, circle(radius))
    leave(cell)


def insert_peg(cell: Cell, newtons: float = 25) -> None:
    """Press the tool into a hole that is 1.5 mm off."""
    go_above_table(cell, (HOLE[0] + 0.0015, HOLE[1]), 0.098 - HOLE_DEPTH)
    cell.phase = "peg"
    cell.press(newtons, 7)
    leave(cell, 2)


def picks(arm: Arm, seed: int) -> Reading:
    """Carry twenty parts of 0.5 to 2 kg."""
    roam(cell := Cell(arm, seed))
    for cycle in range(20):
        pick_and_place(cell, (0.5, 1.0, 2.0)[cycle % 3], FAULTS.get(cycle, ""))
    return cell.log()


def presses(arm: Arm, seed: int) -> Reading:
    """Press and wipe with 10, 20 and 30 N and insert a peg, twice, by the sensor at the wrist."""
    roam(cell := Cell(arm, seed))
    for _ in range(2):
        for newtons in (10, 20, 30):
            press_and_wipe(cell, newtons)
        insert_peg(cell)
    return cell.log()


def drawn_arm(seed: int) -> Arm:
    """Draw an arm, its friction, the side of its sensors, its gains and its tool."""
    rng = np.random.default_rng([seed, 1])
    arm = (arms.PANDA, arms.UR5, arms.UR10, arms.XARM7)[rng.integers(4)]
    friction, gains = rng.uniform((0.5, 0.7), (1.6, 1.5))
    return replace(
        arm,
        coulomb=tuple(friction * np.array(arm.coulomb)),
        viscous=tuple(rng.uniform(0.5, 1.5) * np.array(arm.viscous)),
        kp=tuple(gains * np.array(arm.kp)),
        kd=tuple(gains**0.5 * np.array(arm.kd)),
        geared=float(rng.choice([1.0, rng.uniform(0.1, 0.3)])),
        noise=arm.noise * rng.uniform(0.5, 2.0),
        tool_mass=rng.uniform(0.1, 1.2),
        tool_length=rng.uniform(0.06, 0.18),
    )


def drawn_work(arm: Arm, seed: int) -> Reading:
    """Draw a rate, and do eight jobs of any kind and size."""
    rng = np.random.default_rng([seed, 2])
    roam(cell := Cell(arm, seed, int(rng.choice([50, 125, 250]))))
    for kind in rng.permutation(["pick"] * 4 + ["wipe"] * 3 + ["peg"]):
        if kind == "pick":
            pick_and_place(cell, rng.uniform(0.5, 2.5), dwell=rng.uniform(0.3, 2.0))
        elif kind == "wipe":
            press_and_wipe(cell, rng.uniform(5, 50), rng.uniform(0.02, 0.09))
        else:
            insert_peg(cell, rng.uniform(10, 40))
    roam(cell, 4)
    return cell.log()


def mixed_work(arm: Arm, seed: int) -> list[Reading]:
    """Return the logs of 40 jobs at 50 Hz. Each starts and ends at home, so any order is smooth."""
    cell = Cell(arm, seed, 50)
    rng = cell.rng
    logs = []
    for kind in ["roam", "pick", "pick", "long pick", "wipe"] * 8:
        if kind == "roam":
            roam(cell, 20, rng.uniform(0.3, 0.6))
        elif kind == "wipe":
            press_and_wipe(cell, rng.uniform(5, 40))
        else:
            pick_and_place(cell, rng.choice([0.5, 1.0, 2.0]), detour=20.0 * (kind == "long pick"))
        cell.move_joints(arm.home, rng.uniform(1.2, 2.5))
        cell.wait(rng.uniform(0.5, 3.0))
        logs.append(cell.log())
        cell.readings.clear()
    return logs
