"""Faults of sensors and of announcements, on a rigid Panda. Errors are over a sound log's."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.scorecard.case import NONE, YES, Case, Figures, Replay, Target, replay_log
from simulation.cache import rigid_log
from simulation.field import recording
from simulation.rigid import Job

_AS_CLEAN = Target(most=1.25)
_CAUSES = {"zero-off": "zero", "effort-unsigned": "effort_sign", "dead-band": "dead_band"}
_TARGETS = {
    "sound": {"contacts": NONE, "warnings": NONE},
    "zero-off": {"cause_found": YES, "wear": NONE},
    "rezeroed": {"error": _AS_CLEAN, "contacts": NONE, "mass": Target(most=0.1), "wear": Target(1)},
    "effort-unsigned": {"cause_found": YES},
    "dead-band": {"cause_found": YES, "contacts": NONE},
    "announced-in-grams": {"error": Target(most=2.0), "warnings": Target(1)},
    "announced-often": {"error": Target(most=1.5), "pushes_found": Target(0.9)},
}


def _final_error(result: Replay) -> float:
    """Return the RMSE of the last 25 s."""
    time = result.column("time")
    error = result.column("measured") - result.column("predicted")
    return float(np.sqrt(np.nanmean(error[time > time[-1] - 25] ** 2)))


@functools.cache
def _sound(seed: int) -> tuple[float, float]:
    result = replay_log(recording("sound", seed))
    return _final_error(result), result.summary["payload_mass"]


def fault_figures(name: str, seed: int) -> Figures:
    """Replay a spoiled log, and compare with the sound one."""
    log = recording(name, seed)
    (error, mass) = _sound(seed)
    result = replay_log(log)
    summary = result.summary
    causes = [finding.cause for finding in result.pipeline.findings()]
    figures = {
        "error": _final_error(result) / error,
        "mass": abs(summary["payload_mass"] - log.mass[-1] - mass),
        "contacts": summary["contacts"],
        "wear": len(summary["wear"]),
        "warnings": len(summary["warnings"]),
    }
    if name in _CAUSES:
        figures["cause_found"] = causes == [_CAUSES[name]]
    if name == "announced-often":
        pushed = replace(rigid_log(Job(seed=seed, push=15)), announcements=log.announcements)
        starts = [event["start"] for event in replay_log(pushed).summary["contact_events"]]
        found = [any(start <= at < end for at in starts) for start, end, _ in pushed.pushes]
        figures["pushes_found"] = np.mean(found)
    return figures


def cases() -> Iterator[Case]:
    """Yield a case for each fault."""
    for name, targets in _TARGETS.items():
        yield Case(f"field/{name}", functools.partial(fault_figures, name), targets)
