"""Logs in which the second joint goes bad. Every joint has ripple at 100 and 200 cycles a turn."""

from __future__ import annotations

import numpy as np

from simulation.contact.arms import Arm
from simulation.contact.cell import Cell, Reading
from simulation.contact.jobs import roam

RATIO = 100  # of the gears
TONE = 17.0  # Hz
BINDS_AT = 0.1  # rad from the home pose


def ripple_size(arm: Arm) -> np.ndarray:
    """Return each joint's strongest line in Nm, which is about that of real gears."""
    return 0.05 * np.array(arm.coulomb) * (1 if arm.geared == 1 else 3)


def with_ripple(log: Reading, arm: Arm, rng: np.random.Generator) -> Reading:
    """Add the ripple of sound gears."""
    effort = log.effort.copy()
    for multiple, share in ((1, 0.4), (2, 1.0)):
        phase = rng.uniform(0, 7, len(arm.joints))
        effort += share * ripple_size(arm) * np.sin(multiple * RATIO * log.position + phase)
    return log._replace(effort=effort)


def sound_joints(arm: Arm, seed: int) -> Reading:
    """Move for 150 s, at 250 Hz."""
    roam(cell := Cell(arm, seed, 250, furnished=False), 150)
    return with_ripple(cell.log(), arm, cell.rng)


def with_fault(log: Reading, arm: Arm, fault: str) -> Reading:
    """Add a fault. It grows from 70 s to 100 s, unless it is one of the driver."""
    angle = log.position[:, 1]
    effort = log.effort.copy()
    bump = np.exp(-(((angle - arm.home[1] - BINDS_AT) / 0.05) ** 2))
    growing = {
        "gear": 4 * np.sin(2 * RATIO * angle),
        "bearing": 3 * np.sin(3.37 * RATIO * angle),
        "vibration": 5 * np.sin(2 * np.pi * TONE * log.time),
        "binding": 25 * bump * np.tanh(log.velocity[:, 1] / 0.01),
    }
    if fault in growing:
        effort[:, 1] += np.clip((log.time - 70) / 30, 0, 1) * ripple_size(arm)[1] * growing[fault]
    elif fault == "clipped":
        level = np.percentile(abs(effort[:, 1]), 75)
        effort[:, 1] = effort[:, 1].clip(-level, level)
    elif fault == "swapped":
        effort[:, [0, 2]] = effort[:, [2, 0]]
    return log._replace(effort=effort)
