"""The short jobs. Several were rebuilt from public reports and real logs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from simulation.contact.arms import PART, STEP, Arm
from simulation.contact.cell import Cell, Reading
from simulation.contact.jobs import pick_and_place, roam

HIT = 8.1  # s at which `slow_collision` meets its obstacle
TAPS = 15


class Timed(NamedTuple):
    """A log, the time of a pause in it, and that at which its part falls, if it does."""

    log: Reading
    pause: float
    fall: float = np.inf


def slow_collision(arm: Arm, seed: int) -> Reading:
    """From a cold start, turn the base at 0.07 rad/s. Meet 35 Nm, stop, and stay clamped."""
    cell = Cell(arm, seed, 125, furnished=False)
    cell.wait(0.1)
    for step in range(round(8.1 / STEP)):
        seconds = step * STEP
        cell.data.qfrc_applied[cell.dofs[0]] = -np.interp(seconds, [8, 8.06, 8.1], [0, 35, 22])
        speed = 0.07 * min(1, seconds / 0.1, (8.1 - seconds) / 0.03)
        cell.step(cell.target + np.eye(len(cell.dofs))[0] * speed * STEP)
    cell.wait(2)
    return cell.log()


def set_downs(arm: Arm, seed: int) -> Reading:
    """Put three parts down hard."""
    roam(cell := Cell(arm, seed))
    for mass in (0.5, 1.0, 2.0):
        pick_and_place(cell, mass)
    return cell.log()


def quick_cell(arm: Arm, seed: int) -> Reading:
    """Carry thirty parts, announced 1.9 s apart. Three grips miss, and two parts are too light."""
    roam(cell := Cell(arm, seed, 50, furnished=False))
    empty = cell.model.body_mass[cell.tool]
    here = np.add(arm.home, [0.3, 0.1, 0, 0, 0, 0, 0])
    there = np.add(arm.home, [-0.3, -0.1, 0, 0.2, 0, 0, 0])
    cell.move_joints(here, 1.5)
    for cycle in range(30):
        true = {20: 0, 22: 0.5, 24: 0, 26: 0.5, 28: 0}.get(cycle, 1.0)
        for announced, mass, goal in ((1.0, true, there), (0.0, 0.0, here)):
            cell.announced = announced
            cell.wait(0.1)
            cell.model.body_mass[cell.tool] = empty + mass
            cell.wait(0.1)
            cell.move_joints(goal, 1.7)
    cell.wait(1)
    return cell.log()


def carry_and_drop(arm: Arm, seed: int) -> Timed:
    """Carry an announced part of 1 kg, pause, carry it on, and lose it."""
    roam(cell := Cell(arm, seed, 50))
    cell.move_to([0.45, 0.3, 0.2], 1.5)
    cell.lay_part([0.45, 0.3, PART], 1.0)
    cell.line([0, 0, -0.17], 0.8)
    cell.announced = 1.0
    cell.wait(0.2)
    cell.grip()
    cell.wait(0.2)
    cell.line([0, 0, 0.17], 0.8)
    roam(cell, 4, 0.4)
    cell.wait(1)
    pause = cell.data.time
    roam(cell, 6, 0.4)
    fall = cell.data.time
    cell.release()
    roam(cell, 6, 0.4)
    return Timed(cell.log(), pause, fall)


def tool_change(arm: Arm, seed: int) -> Timed:
    """Give the tool 0.6 kg more in a pause, and then carry three announced parts."""
    roam(cell := Cell(arm, seed, 50))
    cell.wait(1)
    pause = cell.data.time
    cell.model.body_mass[cell.tool] += 0.6
    roam(cell, 15, 0.5)
    for _ in range(3):
        pick_and_place(cell, 1.0)
    return Timed(cell.log(), pause)


def tapped_elbow(arm: Arm, seed: int) -> Reading:
    """Stand, from a cold start. The elbow is tapped sideways with 30 N, every 0.9 s."""
    cell = Cell(arm, seed, 250, furnished=False)
    cell.wait(1.5)
    elbow = cell.model.body("panda_link4").id
    for _ in range(TAPS):
        push = cell.rng.normal([0, 30, 0], 1)
        for share in np.sin(np.linspace(0, np.pi, round(0.45 / STEP))):
            cell.data.xfrc_applied[elbow, :3] = share * push
            cell.step(cell.target)
        cell.wait(0.45)
    return cell.log()


def idle_first_joint(arm: Arm, seed: int) -> Reading:
    """Leave the first joint standing for 8 s while the others move, and then move all."""
    cell = Cell(arm, seed, 50, furnished=False)
    for _ in range(4):
        cell.move_joints(arm.home + np.r_[0, cell.rng.uniform(-0.3, 0.3, len(arm.home) - 1)], 2)
    roam(cell, 20)
    return cell.log()
