"""A joint state, wherever it came from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple


class Message(NamedTuple):
    """The fields of a `sensor_msgs/JointState`, unchecked.

    Attributes:
        arrival: When it was received.
        load: The load at the tip in kg, if it has just been announced; negative if unknown.
        load_com, load_frame: That load's centre of mass, if the announcement has one; its frame.
    """

    stamp: float
    arrival: float
    names: Sequence[str]
    position: Any
    velocity: Any
    effort: Any
    load: float | None = None
    load_com: tuple[float, float, float] | None = None
    load_frame: str = ""
