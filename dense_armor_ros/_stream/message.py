"""A joint state, wherever it came from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple


class Message(NamedTuple):
    """The fields of a `sensor_msgs/JointState`, unchecked. `arrival` is when it was received."""

    stamp: float
    arrival: float
    names: Sequence[str]
    position: Any
    velocity: Any
    effort: Any
