"""What came of one sample."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from dense_armor_ros._common.events import Event
from dense_armor_ros.arm._internal import Wrench


class Step(NamedTuple):
    """A sample's results, with None for what could not be computed. Torques are arrays, in Nm.

    Attributes:
        time: Seconds from the first sample.
        measured: With NaN for a joint that had no effort.
        urdf: The URDF's own torque, if the sample's effort was usable.
        seconds: Spent in predict plus learn.
        wrench, external: What the surroundings exert: on the tip, and on each joint.
        events: Those that were reported at this sample.
    """

    time: float
    names: Sequence[str] = ()
    predicted: Any = None
    measured: Any = None
    contact: bool | None = None
    payload_mass: float | None = None
    stddev: Any = None
    urdf: Any = None
    seconds: float | None = None
    wrench: Wrench | None = None
    ready: bool = False
    events: Sequence[Event] = ()
    external: Any = None
