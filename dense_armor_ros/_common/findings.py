"""One thing that is wrong with the set-up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dense_armor_ros._common.text import listed

_SPOILING = "gravity effort_scale effort_sign zero misfit moving_base swapped imu".split()  # noqa: SIM905


class Finding(NamedTuple):
    """A cause, a sentence that ends in the fix, and the parameters that are that fix.

    Attributes:
        remark: What the user has yet to do about those parameters, for a comment beside them.
        is_learned: Whether the learner predicts well in spite of it.
    """

    cause: str
    message: str
    parameters: Mapping[str, Any] = {}
    remark: str = ""
    is_learned: bool = False

    @property
    def spoils_model(self) -> bool:
        """Whether learning cannot make up for this fault. It can for a wrong velocity or mass."""
        return self.cause in _SPOILING and not self.is_learned


WHOLE_ROBOT = ". If the URDF is of a whole robot, name one arm's joints in `joints`"

MASSLESS = Finding(
    "urdf",
    "the URDF has no masses, so they are learned from the motion, and gravity and effort_scale "
    "go unchecked: give its links an <inertial> for a better model",
)


MOVING_BASE = Finding(
    "moving_base",
    "the base moves or has tipped, unknown to the learner, so the model cannot be trusted and only "
    "hard contacts are felt: set imu to an IMU on the base, or publish the joints that carry the "
    "arm. If the base stays tipped, set gravity",
)


IMU_MISSES_MOTION = Finding(
    "imu",
    "the base moves in a way that the IMU does not report, so the model cannot be trusted and only "
    "hard contacts are felt: check that the IMU's readings follow the base at once, in m/s² and "
    "rad/s, and along the axes of its frame or of imu_frame",
)


def among(some: Sequence[str], joints: Sequence[str]) -> str:
    """Name some of the arm's joints."""
    return "all joints" if len(some) == len(joints) > 1 else listed(some)
