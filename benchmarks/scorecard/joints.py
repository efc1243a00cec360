"""Faults of the second joint's gear, bearing or signal. README.md explains the figures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.scorecard.case import NONE, YES, Case, Figures, Target
from benchmarks.scorecard.robots import messages, replayed
from simulation.cache import cell_log
from simulation.contact import joints
from simulation.contact.arms import PANDA, UR5, Arm


def _expected(arm: Arm, fault: str) -> tuple[str, str, float, float]:
    """Return the warning's quantity, its field for the place, that place, and its tolerance."""
    return {
        "gear": ("ripple", "order", 2.0 * joints.RATIO, 4.0),
        "bearing": ("ripple", "order", 3.37 * joints.RATIO, 6.7),
        "vibration": ("vibration", "frequency", joints.TONE, 1.0),
        "binding": ("binding", "position", arm.home[1] + joints.BINDS_AT, 0.05),
    }.get(fault, ("", "", 0.0, 0.0))


def figures(arm: Arm, fault: str, seed: int) -> Figures:
    """Replay a log with that fault."""
    sound = cell_log(joints.sound_joints, arm, seed)
    result = replayed(messages(joints.with_fault(sound, arm, fault), arm.joints), arm)
    quantity, field, place, tolerance = _expected(arm, fault)
    events = result.summary["events"]
    warnings = [event for event in events if event.kind == "wear"]
    right = [
        event
        for event in warnings
        if (event.joint, event.quantity) == (arm.joints[1], quantity)
        and abs(event[field] - place) <= tolerance
    ]
    since = right[0].start if right else 0.0
    contacts = sum(event.kind == "contact" and event.start > since for event in events)
    if fault == "clipped":  # those of a geared arm's cold start are not from the fault
        contacts -= replayed(messages(sound, arm.joints), arm).summary["contacts"]
    findings = result.pipeline.findings()
    cause = {"clipped": "saturation", "swapped": "swapped"}.get(fault)
    at_fault = [arm.joints[1]] if fault == "clipped" else [arm.joints[0], arm.joints[2]]
    named = [f for f in findings if f.cause == cause and all(j in f.message for j in at_fault)]
    lines = result.pipeline.estimator.health.gears.signatures.lines[:4, :, 0]
    return {
        "named": len(right) + len(named),
        "warned_at": since,
        "wrong_warnings": len(warnings) - len(right),
        "wrong_findings": len(findings) - len(named),
        "contacts": max(contacts, 0),
        "large_joints_with_line": (abs(lines - 2 * joints.RATIO) <= 4).any(axis=1).sum(),
        "false_lines": np.sum(abs(lines - joints.RATIO * (lines / joints.RATIO).round()) > 6),
    }


def cases() -> Iterator[Case]:
    """Yield a case for each arm and fault."""
    for arm in (PANDA, UR5):
        for fault in ("sound", "gear", "bearing", "vibration", "binding", "clipped", "swapped"):
            targets = {"named": YES, "wrong_warnings": NONE, "wrong_findings": NONE}
            if fault == "sound":
                targets |= {"named": NONE, "false_lines": NONE}
                targets["large_joints_with_line"] = Target(4 if arm is PANDA else 0)
            if fault in ("binding", "clipped"):
                targets["contacts"] = NONE
            yield Case(
                f"joints/{arm.name}/{fault}", partial(figures, arm, fault), targets, arm.at_hand
            )
