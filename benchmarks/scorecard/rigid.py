"""The rigid arms' trials. README.md explains the figures."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.scorecard.case import HONEST, NONE, Case, Figures, Target, onsets, replay_log
from benchmarks.teach import far_motion
from simulation.arms import PANDA, TX40, UR10, XARM7, Arm
from simulation.cache import rigid_log
from simulation.rigid import Job, simulate
from simulation.trials import TRIALS, announcing

SETTLING = 0.7  # s after a push, or of motion after a change of the load, that are not scored


def trial(job: Job, told: str | None = None, freeze: float | None = None, **more: Any) -> Figures:
    """Replay a job, and compare with the truth. `more` are parameters of the learner."""
    log = announcing(rigid_log(job), told)
    result = replay_log(log, freeze, urdf=str(job.arm.urdf), **more)
    time = log.time
    contact = result.column("contact") > 0
    mass = result.column("payload_mass")
    pushed = log.during([(start, end + SETTLING) for start, end, _ in log.pushes])
    changing = log.during([(start, log.moves_again(start) + SETTLING) for start, _ in log.changes])
    working = time > job.quiet
    free = working & ~pushed & ~changing
    error = (log.effort - result.column("predicted"))[free]
    mass_error = mass - np.nanmedian(mass[(time > job.quiet - 5) & ~working]) - log.mass
    figures = {
        "false": len(onsets(contact & ~(pushed if told else pushed | changing))),
        "rmse": np.sqrt(np.nanmean(error**2)),
        "in_2_sigma": np.mean(abs(error) < 2 * result.column("stddev")[free]),
        "mass_p95": np.nanpercentile(abs(mass_error[working & ~changing]), 95),
        "warnings": len(result.summary["warnings"]),
    }
    delays = []
    located = 0
    for start, end, link in log.pushes:
        events = [e for e in result.summary["contact_events"] if start <= e["start"] < end]
        if events:
            delays.append(events[0]["start"] - start)
            located += abs(int(events[0]["link"][-1]) - int(link[-1])) <= 1
    if log.pushes:
        figures["found"] = len(delays) / len(log.pushes)
        figures["located"] = located / len(log.pushes)
        figures["delay_ms"] = 1e3 * np.median(delays or [np.inf])
    return figures


@cache
def _error_when_empty(seed: int) -> float:
    return trial(Job(seed=seed))["rmse"]


def _named_trial(name: str, seed: int) -> Figures:
    job, told = TRIALS[name]
    figures = trial(replace(job, seed=seed), told)
    if job.push and job.arm.name == "panda":
        figures["rmse_over_empty"] = figures["rmse"] / _error_when_empty(seed)
    return figures


def wear(seed: int, **options: Any) -> Figures:
    """Let the second joint's friction rise by 60% over 270 s."""
    log = rigid_log(Job(**{"seed": seed, "wear": 1.6, "seconds": 300} | options))
    changes = {entry["joint"]: entry["change"] for entry in replay_log(log).summary["wear"]}
    return {"change": changes.pop(log.names[1], 0.0), "others_worn": len(changes)}


def _first_moves(arm: Arm, seed: int) -> Figures:
    """Start five arms untaught on long, slow moves, so that the first reversal comes late."""
    jobs = [Job(arm, 5 * seed + each, 16.0) for each in range(5)]
    results = [replay_log(simulate(job, far_motion(job)), urdf=str(arm.urdf)) for job in jobs]
    return {"false": sum(result.summary["contacts"] for result in results)}


def cases() -> Iterator[Case]:
    """Yield a case for each trial, one for each arm's first moves, and two for wear."""
    for name, (job, _) in TRIALS.items():
        targets = {"false": Target(most=1), "in_2_sigma": HONEST, "warnings": NONE}
        if job.arm.name == "panda":
            targets["mass_p95"] = Target(most=0.08 if name == "pick-told" else 0.15)
            targets |= {"rmse_over_empty": Target(most=1.4)} if job.push else {}
        if job.push:
            targets["found"] = Target(0.9 if name == "pick" else 0.95)
            targets["delay_ms"] = Target(most=60)
        if name == "empty":
            targets["rmse"] = Target(most=0.38)
        yield Case(f"rigid/{name}", partial(_named_trial, name), targets, job.arm.at_hand)
    for arm in (PANDA, TX40, UR10, XARM7):
        measure = partial(_first_moves, arm)
        targets = {"false": Target(most=1)}
        yield Case(f"rigid/first-moves/{arm.name}", measure, targets, arm.at_hand)
    targets = {"change": Target(0.25, 1.0), "others_worn": NONE}
    yield Case("rigid/wear", wear, targets)
    yield Case("rigid/wear-with-parts", partial(wear, parts=(0.3, 1.0)), targets)
