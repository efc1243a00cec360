"""The rigid arms' trials. Each starts with 30 s of undisturbed work."""

from __future__ import annotations

from dataclasses import replace

from simulation.arms import TX40
from simulation.log import Log
from simulation.rigid import Job

_PICK = Job(parts=(0.3, 2), push=15, seconds=180)

TRIALS: dict[str, tuple[Job, str | None]] = {
    "empty": (Job(), None),
    "empty-1khz": (Job(rate=1000, seconds=60), None),
    "roam": (Job(roam=True, profile="trapezoid"), None),
    "pushes": (Job(push=15), None),
    "taps": (Job(push=15, push_seconds=(1, 1), push_pause=(1, 1)), None),
    "lean": (Job(push=20, push_seconds=(12, 12), push_pause=(25, 25)), None),
    "pick": (_PICK, None),
    "pick-told": (_PICK, "mass"),
    "pick-told-when": (_PICK, "time"),
    "geared": (Job(TX40, push=150, profile="trapezoid"), None),
}
"""Each trial's job, and what the cell announces of its load's changes."""


def announcing(log: Log, told: str | None) -> Log:
    """Announce each change of the load as it starts: with its `mass`, or only its `time`."""
    changes = [(time, mass if told == "mass" else -1.0) for time, mass in log.changes if told]
    return replace(log, announcements=changes)
