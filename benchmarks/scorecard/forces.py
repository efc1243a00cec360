"""Contact work with default settings, beside a twin that learns only while the arm first roams.

Forces are along the tool's axis. README.md explains the figures.
"""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.scorecard.case import NONE, Case, Figures, Target, baseline_forces
from dense_armor_ros._common.events import PART_FAULTS
from dense_armor_ros.arm import ArmLearner, Event, Sample
from dense_armor_ros.arm._internal import estimator_of
from simulation.cache import cell_log
from simulation.contact import jobs
from simulation.contact.arms import PANDA, STEP, UR5, Arm
from simulation.contact.cell import Cell, Reading

_LOADS = ("load", *PART_FAULTS)
_SCORED = ("press", "wipe", "peg", "rest")
_COLUMNS = ("time", "true", "force", "stddev", "twin", "contact", "mass", "held", "phase")


class Listener:
    """Feeds a learner and its twin, and keeps what they say after the first free motion."""

    def __init__(self, arm: Arm, mode: str = "auto", announce: bool = False) -> None:
        """Start both from the URDF."""
        self.learner = ArmLearner(arm.urdf, tip_frame=arm.tip)
        self.learner.payload_mode = mode
        self._twin = copy.copy(self.learner)
        self._announce = announce
        self._working = False
        self.force = self.twin_force = 0.0
        self.rows: list[tuple] = []
        self.events: list[Event] = []

    def __call__(self, reading: Reading) -> None:
        """Take a sample."""
        learner = self.learner
        sample = Sample(*reading[:3])
        self._working |= reading.phase != "roam"
        if self._announce and not np.isnan(reading.announced):
            learner.announce_part(reading.announced)
        learner.learn_one(sample, reading.effort)
        residual = reading.effort - self._twin.predict_one(sample)
        if not self._working:
            self._twin.learn_one(sample, reading.effort)
        jacobian = estimator_of(self._twin).robot.tip_jacobian(reading.position)
        self.twin_force = -np.linalg.lstsq(jacobian.T, residual, rcond=None)[0][2]
        self.force = learner.external_wrench[2]
        forces = reading.force[2], self.force, learner.external_wrench_stddev[2], self.twin_force
        state = learner.contact, learner.payload.mass, reading.held, reading.phase
        self.rows.append((reading.time, *forces, *state))
        self.events += [event for event in learner.take_events() if self._working]

    def hear(self, log: Reading) -> dict[str, np.ndarray]:
        """Take a whole log, and return the table."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of wrong announcements, which are events too
            for reading in zip(*log, strict=True):
                self(Reading(*reading))
        return self.table()

    def table(self) -> dict[str, np.ndarray]:
        """Return a column for each quantity."""
        return dict(zip(_COLUMNS, map(np.array, zip(*self.rows, strict=True)), strict=True))

    def count(self, *kinds: str) -> int:
        """Count the events of those kinds."""
        return sum(event.kind in kinds for event in self.events)


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _force_figures(table: dict[str, np.ndarray]) -> Figures:
    error = table["force"] - table["true"]
    floor = table["twin"] - table["true"]
    phases = [table["phase"] == name for name in set(table["phase"]) if name.startswith(_SCORED)]
    return {
        "over_twin": max(_rms(error[own]) / (_rms(floor[own]) + 1.0) for own in phases),
        "in_2_sigma": min(np.mean(abs(error[own]) < 2 * table["stddev"][own]) for own in phases),
    }


def _empty_tool(table: dict[str, np.ndarray]) -> float:
    return np.median(table["mass"][(table["time"] > 20) & (table["time"] < 30)])


def presses(arm: Arm, mode: str, seed: int) -> Figures:
    """Listen to presses, wipes and a peg."""
    heard = Listener(arm, mode)
    table = heard.hear(log := cell_log(jobs.presses, arm, seed))
    baseline = baseline_forces(log, arm.urdf, arm.tip, log.time[log.phase == "roam"][-1])[:, 2]
    figures = _force_figures(table) | {"loads": heard.count(*_LOADS)}
    for name, start in (("standing_newtons", "press"), ("moving_newtons", "wipe")):
        own = np.char.startswith(table["phase"], start)
        figures[name] = _rms((table["force"] - table["true"])[own])
        figures[f"baseline_{name}"] = _rms((baseline - table["true"])[own])
    return figures


def _cell_that_has_roamed(arm: Arm, seed: int, mode: str = "auto", rate: int = 125) -> Cell:
    cell = Cell(arm, seed, rate)
    cell.listener = Listener(arm, mode)
    jobs.roam(cell)
    return cell


def loop(arm: Arm, mode: str, seed: int) -> Figures:
    """Press for 6 s and wipe for 24 s, with the estimate in the loop."""
    newtons = 30 if arm.geared == 1 else 8
    jobs.go_above_table(start := _cell_that_has_roamed(arm, seed, mode))
    peaks = {}
    for source in ("twin_force", "force"):
        cell = copy.deepcopy(start)
        heard = cell.listener
        first = len(heard.rows)

        def sensor(heard: Listener = heard, source: str = source) -> float:
            return -getattr(heard, source)

        cell.press(newtons, 6, sensor=sensor)
        cell.press(newtons, 24, jobs.circle(0.04, 3, smoothly=False), sensor)
        pressed = -heard.table()["true"][first:][:3750]
        peaks[source] = pressed.reshape(-1, 250).mean(axis=1).max() / newtons
    jobs.leave(cell)
    return {
        "peak": peaks["force"],
        "twin_peak": peaks["twin_force"],
        "excess": peaks["force"] - max(peaks["twin_force"], 1.0),
        "loads": heard.count(*_LOADS),
        "stuck": int(heard.learner.contact),
    }


def picks(arm: Arm, announce: bool, seed: int) -> Figures:
    """Listen to twenty picks."""
    heard = Listener(arm, "announced" if announce else "auto", announce)
    table = heard.hear(cell_log(jobs.picks, arm, seed))
    mass = table["mass"] - _empty_tool(table)
    last = (table["phase"] == "travel") & (table["time"] > table["time"][-1] - 40)
    errors = abs(mass - table["held"])[table["phase"] == "carry"]
    figures = {
        "drift": abs(np.median(mass[last])),
        "mass": np.median(errors),
        "mass_p95": np.percentile(errors, 95),
        "wear": heard.count("wear"),
    }
    if announce:
        named = sum(heard.count(kind) > 0 for kind in PART_FAULTS)
        figures |= {"named": named, "misnamed": heard.count(*PART_FAULTS) - named}
    return figures


def guarded(arm: Arm, seed: int) -> Figures:
    """Meet the table at 50 mm/s. How long after the wrench is clear does the flag come?"""
    cell = _cell_that_has_roamed(arm, seed, rate=500)
    jobs.go_above_table(cell, gap=0.04)
    cell.wait(0.5)
    heard = cell.listener
    first = len(heard.rows)
    start = cell.data.time
    while not heard.learner.contact and cell.data.time < start + 3:
        cell.servo(cell.goal - [0, 0, STEP * 0.05 * min(1, (cell.data.time - start) / 0.2)])
    table = {name: column[first:] for name, column in heard.table().items()}
    unclear = (abs(table["force"]) < 7 * table["stddev"]) | (abs(table["true"]) < 0.5)
    late = table["time"][-1] - table["time"][unclear][-1]
    return {"late_ms": 1e3 * late, "newtons": abs(table["true"][-1])}


def drawn(seed: int) -> Figures:
    """Listen to a cell that is drawn at random."""
    arm = jobs.drawn_arm(seed)
    heard = Listener(arm, "auto")
    table = heard.hear(cell_log(jobs.drawn_work, arm, seed))
    gained = [e for e in heard.events if e.kind == "load" and e.part > 0.0]
    held = [table["held"][abs(table["time"] - event.start) < 1.5].max() for event in gained]
    lighter = [e for e in heard.events if e.kind == "load" and e.part < 0.0]
    return _force_figures(table) | {
        "not_carried": held.count(0.0) + len(lighter) + heard.count(*PART_FAULTS),
        "drift": abs(table["mass"][-1] - _empty_tool(table)),
    }


def cases() -> Iterator[Case]:
    """Yield a case for each trial and arm, and one for the cells drawn at random."""
    honest = {"over_twin": Target(most=1.25), "in_2_sigma": Target(0.85)}
    for arm in (PANDA, UR5):
        case = partial(Case, at_hand=arm.at_hand)
        for mode in ("auto", "announced"):
            name = f"forces/{arm.name}/%s/{mode}"
            yield case(name % "presses", partial(presses, arm, mode), honest | {"loads": NONE})
            targets = {"excess": Target(most=0.25), "loads": NONE, "stuck": NONE}
            yield case(name % "loop", partial(loop, arm, mode), targets)
            drift, mass = (0.1, 0.15) if arm.geared == 1 else (0.02, 0.02)
            targets = {"drift": Target(most=drift), "mass": Target(most=mass), "wear": NONE}
            targets["mass_p95"] = Target(most=0.3 if arm.geared == 1 else 0.15)
            resolvable = 2 if arm.geared == 1 else 3  # the wrong part is off by only 0.25 kg
            if mode == "announced":
                targets |= {"named": Target(resolvable), "misnamed": NONE}
            yield case(name % "picks", partial(picks, arm, mode == "announced"), targets)
        targets = {"late_ms": Target(most=20)}
        yield case(f"forces/{arm.name}/guarded", partial(guarded, arm), targets)
    targets = honest | {"not_carried": NONE, "drift": Target(most=0.1)}
    yield Case("forces/drawn", drawn, targets, UR5.at_hand)
