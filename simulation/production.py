"""Jobs for the elastic arms. Masses and forces are shares of the arm's rated load."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from simulation.arms import Arm
from simulation.log import Log
from simulation.script import UP, Cell

QUIET = 40.0  # s of plain cycles with which each job starts


def overrides(cell: Cell) -> None:
    """Let the speed override go from 20% to 140%, and stop the arm hard three times."""
    for override in (0.2, 1.4, 0.6):
        cell.override = override
        cell.cycle()
    cell.override = 1.0
    for stop in (0.4, 0.25, 0.15):
        cell.go(cell.pick)
        cell.go(cell.place, stop=stop)
        cell.wait(2.0)
        cell.cycle()


def presses(cell: Cell) -> None:
    """Press down, drive a screw, and wipe a surface."""

    def press(share: float, ramp: float) -> None:
        cell.push(share * cell.rated_force * UP, 3.0, ramp)
        cell.wait(4.0)

    def wipe() -> None:
        cell.push(cell.rated_force * np.array([0.0, -0.25, 0.9]), 4.0, 0.3)
        cell.go(cell.shifted(np.array([0.0, 0.15, 0.0])), 4.0)
        cell.wait(1.0)

    for _ in range(2):
        for share, ramp in ((0.9, 0.3), (1.5, 0.3), (1.2, 1.5)):
            cell.cycle(partial(press, share, ramp))
        cell.cycle(wipe)


def clamps(cell: Cell) -> None:
    """Run slowly into something soft, from above and from the side."""
    for ramp in (0.5, 2.0, 8.0):
        for way in (-UP, np.array([0.0, 1.0, 0.0])):
            cell.go(cell.place)
            cell.push(-1.5 * cell.rated_force * way, ramp + 1.0, ramp, after=1.0)
            cell.go(cell.shifted(0.12 * way), ramp + 3.0)
            cell.cycle()


def carry_part(cell: Cell, fault: str = "") -> None:
    """Pick and place an announced part: rightly, or with `missed_grip`, `wrong_load`, `dropped`."""
    announced = cell.arm.rated_load * cell.rng.uniform(0.3, 0.6)

    def grip() -> None:
        share = {"missed_grip": 0.0, "wrong_load": 0.5}.get(fault, 1.0)
        cell.hold(share * announced, announced)
        cell.faults += [(cell.now, fault)] * (share < 1.0)

    def carry() -> None:
        if fault == "dropped":
            cell.hold(0.0, after=0.8, within=0.01)
            cell.faults.append((cell.now + 0.8, fault))
        cell.go(cell.home)
        cell.wait(1.5)

    cell.cycle(grip, carry, partial(cell.hold, 0.0, 0.0))


def parts(cell: Cell) -> None:
    """Carry announced parts. Two are missed, two are half as heavy as announced, and two fall."""
    for fault in cell.rng.permutation(["missed_grip", "wrong_load", "dropped", "", ""] * 2):
        carry_part(cell, str(fault))


def tools(cell: Cell) -> None:
    """Change the tool, unannounced: it goes and comes back, or a heavy one takes its place."""
    for share in (0.0, 0.6, 0.2, 0.0, 0.6):
        cell.tool = share * cell.arm.rated_load
        cell.cycle(partial(cell.hold, 0.0))
        cell.cycle()


def mornings(cell: Cell, worn: float = 1.0) -> None:
    """Work for two days. Each starts cold, and warms up ten times as fast as a real arm."""
    for day in range(2):
        start = cell.now
        cell.warmth += [(start + t, 1 - np.exp(-t / 60)) for t in range(0, 241, 5)]
        cell.work_until(start + 240)
        if not day:
            cell.wait(1.0)
            cell.night = cell.now
            cell.warmth += [(cell.now, 1.0), (cell.now + 0.1, 0.0)]
            cell.wear += [(cell.now, 1.0), (cell.now + 0.1, worn)]
            cell.wait(2.0)


def creeps(cell: Cell) -> None:
    """From a cold start, creep down at under 0.007 rad/s, press, and creep back up."""
    cell.wait(1.0)
    start = cell.here
    way = cell.shifted(-0.01 * UP) - start
    cell.push(0.6 * cell.rated_force * UP, 6.0, 4.0, after=10.0)
    for goal in (start + 0.05 * way / abs(way).max(), start):
        cell.go(goal, 14.0)
    cell.wait(4.0)


JOBS: dict[str, Callable[[Cell], None]] = {
    "overrides": overrides,
    "presses": presses,
    "clamps": clamps,
    "parts": parts,
    "tools": tools,
    "mornings": mornings,
    "worn": partial(mornings, worn=1.6),
}


def record(job: str, arm: Arm, seed: int) -> Log:
    """Simulate a job. Each seed draws another arm and tool, and a rate of 125, 50 or 250 Hz."""
    cell = Cell(arm, np.random.default_rng(seed))
    if job == "creeps":
        creeps(cell)
    else:
        cell.work_until(QUIET)
        JOBS[job](cell)
        cell.cycle()
    return cell.run((125, 50, 250)[seed % 3])
