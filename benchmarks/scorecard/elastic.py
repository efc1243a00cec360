"""The elastic arms' jobs. README.md explains the figures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.scorecard.case import (
    HONEST,
    NONE,
    YES,
    Case,
    Figures,
    Replay,
    Target,
    baseline_forces,
    onsets,
    replay_log,
)
from benchmarks.scorecard.rigid import SETTLING
from dense_armor_ros._common.events import PART_FAULTS
from simulation.arms import PANDA, UR10, XARM7, Arm
from simulation.cache import production_log
from simulation.log import Log
from simulation.production import QUIET

_WEIGHING = 2.0  # s of motion after a change of the load in which the mass is not scored
_FIRM = 0.8  # of the rated load's weight
# The upper end of `HONEST` stands alone, so that its known miss hides no miss of the lower end.
_NOT_TOO_WIDE = Target(0.01)
_RUNS = [
    *((job, "auto") for job in ("overrides", "clamps", "parts", "tools", "mornings")),
    *((job, "announced") for job in ("presses", "clamps", "parts")),
]


def job_figures(job: str, arm: Arm, mode: str, seed: int) -> Figures:
    """Replay a job, and compare with the truth."""
    log = production_log(job, arm, seed)
    result = replay_log(log, urdf=str(arm.urdf), tip_frame=arm.tip, payload_mode=mode)
    changes = [time for time, _ in log.changes]
    unannounced = [c for c in changes if all(abs(c - at) >= 0.1 for at, _ in log.announcements)]
    surprises = unannounced + [time for time, _ in log.faults]
    excused = log.during([(start, end + SETTLING) for start, end, _ in log.pushes])
    excused |= log.during([(time, log.moves_again(time) + _WEIGHING) for time in surprises])
    settled = (log.time > QUIET) & ~log.during(
        [(time, log.moves_again(time) + _WEIGHING) for time in changes]
    )
    mass_error = result.column("payload_mass") - log.mass
    mass_error -= np.nanmedian(mass_error[log.during([(QUIET - 5, QUIET)])])
    events = result.summary["events"]
    worn = {entry["joint"] for entry in result.summary["wear"]}
    ever_worn = worn | {event.joint for event in events if event.kind == "wear"}
    verdicts = [event for event in events if event.kind in PART_FAULTS]
    named = sum(
        any(event.kind == kind and -0.2 < event.start - time < 3.0 for event in verdicts)
        for time, kind in log.faults
    )
    figures = {
        "false": len(onsets((result.column("contact") > 0) & ~excused)),
        "mass": np.nanpercentile(abs(mass_error[settled]), 95) / arm.rated_load,
        "wrongly_worn": len(ever_worn - ({log.names[1]} if job == "worn" else set())),
        "misnamed": len(verdicts) - named,
        "warnings": sum("stamps leap" not in text for text in result.summary["warnings"]),
    }
    if log.faults:
        figures["named"] = named / len(log.faults)
    if job == "worn":
        figures["worn_found"] = log.names[1] in worn
    return figures | (_force_figures(log, result, arm) if log.pushes else {})


def _force_figures(log: Log, result: Replay, arm: Arm) -> Figures:
    rated_force = 9.81 * arm.rated_load
    contact = result.column("contact") > 0
    size = np.linalg.norm(log.force, axis=1) / rated_force
    force, stddev = result.column("wrench")[..., :3].swapaxes(0, 1)
    error = force - log.force
    resting = abs(log.velocity).max(axis=1) < 0.005
    covered = abs(error) < 2 * stddev
    working = log.time > QUIET
    firm = size > _FIRM
    spans = [log.during([push[:2]]) for push in log.pushes]
    baseline = baseline_forces(log, arm.urdf, arm.tip, QUIET)
    own, theirs = (
        np.nanpercentile(np.linalg.norm(each[firm], axis=1) / size[firm], 90) / rated_force
        for each in (error, baseline - log.force)
    )
    return {
        "force_in_2_sigma_at_rest": covered[working & resting].mean(),
        "force_beyond_2_sigma_at_rest": 1.0 - covered[working & resting].mean(),
        "force_in_2_sigma_moving": covered[working & ~resting].mean(),
        "held": contact[firm].mean(),
        "force": own,
        "baseline_force": theirs,
        "flagged_at": max(next(iter(size[span & contact]), size[span].max()) for span in spans),
    }


def creep_figures(arm: Arm, seed: int) -> Figures:
    """Replay a slow press by an arm that has learned nothing."""
    log = production_log("creeps", arm, seed)
    result = replay_log(log, urdf=str(arm.urdf), tip_frame=arm.tip)
    force, stddev = result.column("wrench")[..., :3].swapaxes(0, 1)
    reversed_ = log.time > log.pushes[0][1] + SETTLING
    return {
        "force_in_2_sigma": (abs(force - log.force) < 2 * stddev)[log.time > 1.0].mean(),
        "after_reversal": (abs(force - log.force) < 2 * stddev)[reversed_].mean(),
        "stuck": result.column("contact")[-1],
        "loads": sum(event.kind == "load" for event in result.summary["events"]),
    }


def cases() -> Iterator[Case]:
    """Yield a case for each job, arm and payload mode."""
    for arm in (UR10, XARM7, PANDA):
        geared = arm.effort_from == "motor"  # a sensor behind the gear cannot see the gear's wear
        targets = {"force_in_2_sigma": Target(0.9), "after_reversal": Target(0.9)}
        targets |= {"stuck": NONE, "loads": NONE}
        yield Case(f"elastic/{arm.name}/creeps", partial(creep_figures, arm), targets, arm.at_hand)
        for job, mode in _RUNS + [("worn", "auto")] * geared:
            targets = {"false": Target(most=1), "mass": Target(most=0.05), "wrongly_worn": NONE}
            targets["misnamed"] = NONE
            if job in ("presses", "clamps"):
                targets["force_in_2_sigma_moving"] = HONEST
                targets["force_in_2_sigma_at_rest"] = Target(HONEST.least)
                targets["force_beyond_2_sigma_at_rest"] = _NOT_TOO_WIDE
                targets["held"] = Target(0.9 if geared else 0.95)
                targets["flagged_at"] = Target(most=0.9 if geared else 0.5)
                targets["force"] = Target(most={"presses": 0.45}.get(job, 0.2) if geared else 0.05)
            if job == "parts":
                targets["named"] = Target(0.95)
            else:
                targets["warnings"] = Target(most=float(job == "worn"))
            if job == "worn":
                targets["worn_found"] = YES
            measure = partial(job_figures, job, arm, mode)
            yield Case(f"elastic/{arm.name}/{job}/{mode}", measure, targets, arm.at_hand)
