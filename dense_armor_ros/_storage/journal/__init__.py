"""The journal of a shift: events as JSON Lines, and clips of the samples around them.

docs/events.md describes the format.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from dense_armor_ros._common.message import ImuReading

FORMAT = 1
EVENTS = "events.jsonl"
OLDER_EVENTS = "events.older.jsonl"
RUNS = "runs.json"
CLIPS = "clips"
FORCE_COLUMNS = ("force_x", "force_y", "force_z")

Record = dict[str, Any]
"""An event, with `start` and `end` in the samples' time, and `time`, its start in UTC."""


STATUS = "status"
"""The kind of a record that is no event. It says that the learner runs, and what holds now."""


class Row(NamedTuple):
    """A sample as the driver gave it.

    Attributes:
        values: All positions, velocities and efforts, as doubles in this computer's byte order.
        results: The predicted efforts, and then the force on the tip, in the same form.
        load, part: The mass that was announced with it, if any.
        imu: The reading that came with it. A learner with an IMU has one with each, if only of NaN.
    """

    time: float
    names: tuple[str, ...]
    values: bytes
    results: bytes
    load: float | None
    part: float | None = None
    imu: ImuReading | None = None

    @property
    def columns(self) -> tuple[tuple[str, ...], str | None]:
        """What a clip's header depends on: the joints, and the IMU's link if there is one."""
        return self.names, self.imu.frame if self.imu else None
