"""What the learner says of itself and of the arm: divergence, loads, lasting changes, wear."""

from __future__ import annotations

from collections.abc import Iterable

from dense_armor_ros.arm._internal import Estimator, Wear
from dense_armor_ros.optim._presets import name_of

_LONG_CONTACT = 30.0  # s

SPOILED = (
    "the model is far worse than the URDF alone, so it is not ready, and will not overwrite the "
    "checkpoint. With learning on, it recovers within seconds"
)


def model_warnings(estimator: Estimator) -> dict[str, tuple[int, str]]:
    """Return how often each thing worth a warning has happened, and the warning."""
    status = estimator.status
    optimizer = name_of(type(status.optimizer))
    diverged = f"{optimizer} diverged, and went back to the filter's estimate: lower its step size"
    changed = (
        "the arm's friction or offsets have changed permanently: check its joints and sensors. "
        + ("They were learned anew" if status.learning else "The predictions stay as they were")
    )
    stuck = (
        f"a contact has lasted over {_LONG_CONTACT:g} s, and nothing is learned meanwhile: "
        "if nothing touches the arm, move it freely, so that a new load or offset can show"
    )
    recovered = (
        "the model had become far worse than the URDF alone, and went back to an earlier state, "
        "with the default rls parameters: check those, and the checkpoint"
    )
    return {
        "recovered": (status.recoveries, recovered),
        "diverged": (status.rollbacks, diverged),
        "announcement": (status.wrong_announcements, status.announcement_error),
        "changed": (status.arm_changes, changed),
        "stuck": (int(status.contact_seconds) * (status.contact_seconds > _LONG_CONTACT), stuck),
    }


def wear_warnings(entries: Iterable[Wear]) -> dict[str, str]:
    """Return a sentence for each alarming change, under a key of its own."""
    return {f"{each.joint}/{each.quantity}": each.sentence for each in entries if each.alarming}
