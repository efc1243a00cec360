"""Where a teaching motion may go, and how fast."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.tool import moving_links
from dense_armor_ros.errors import SettingError

_STOPS = 0.03  # of a joint's travel, kept clear of each end stop
_INSIDE = 0.999  # of the user's range and speed, so that rounding never passes them
_USUAL_HEIGHT = 0.1  # m
_SAG = 0.005  # m by which a path may dip between two of the poses that are checked


class Bounds:
    """The user's limits, within the URDF's.

    Attributes:
        start: The pose in which the motion begins and ends.
        lower, upper, speed: For each joint.
        acceleration: For every joint. A URDF has no limit on it.
        min_height: Along the base's z, for the origin of each link that can rise or fall.
    """

    def __init__(
        self,
        robot: Robot,
        start: Sequence[float],
        reach: Sequence[float],
        share: float,
        min_height: float | None,
        acceleration: float = 5.0,
    ) -> None:
        """Allow each joint `reach` to either side of `start`, at a share of its speed limit."""
        self._robot, joints = robot, ", ".join(robot.names)
        if len(start) != robot.size:
            raise SettingError(f"--start has {len(start)} values: give {robot.size}, for {joints}")
        if len(reach) not in (1, robot.size) or min(reach) < 0.0 or not max(reach):
            raise SettingError(
                f"--range needs one value above 0, or {robot.size} from 0 up, for {joints}"
            )
        if not 0.0 < share <= 1.0:
            raise SettingError(
                f"--speed is a share of the limits, above 0 and up to 1: not {share:g}"
            )
        if not acceleration > 0.0:
            raise SettingError(f"--acceleration must be above 0, not {acceleration:g}")
        self.start = here = np.array(start, float)
        lower, upper = np.array([robot.lower, robot.upper]) + robot.endless * here
        for name, low, value, high in zip(robot.names, lower, here, upper, strict=True):
            if not low <= value <= high:
                raise SettingError(
                    f"--start has {name} at {value:g}, outside {low:g} to {high:g} (rad or m)"
                )
        clear, way = _STOPS * (upper - lower), _INSIDE * np.array(reach)
        self.lower = np.clip(lower + clear, here - way, here)
        self.upper = np.clip(upper - clear, here, here + way)
        self.speed, self.acceleration = _INSIDE * share * robot.speed_limit, _INSIDE * acceleration

        links = moving_links(robot.model)
        self._frames = list(links.values())
        varies = np.ptp([self._heights(pose) for pose in robot.typical_states(20)[:, 0]], axis=0)
        links = {name: links[name] for name, by in zip(links, varies, strict=True) if by > 1e-6}
        self._frames = list(links.values())
        heights = self._heights(here)
        lowest = heights.min(initial=np.inf)
        self.min_height = min(_USUAL_HEIGHT, lowest) if min_height is None else min_height
        if lowest < self.min_height:
            raise SettingError(
                f"--start has {list(links)[heights.argmin()]} at a height of {lowest:.3f} m, "
                f"under --min-height {min_height:g}"
            )
        self._floors = np.minimum(self.min_height + _SAG, heights - 1e-9)

    def high_enough(self, positions: Vector) -> bool:
        """Tell whether every pose keeps the height."""
        return all((self._heights(pose) >= self._floors).all() for pose in positions)

    def _heights(self, position: Vector) -> Vector:
        robot = self._robot
        pin.framesForwardKinematics(robot.model, robot.data, robot.configuration(position))
        poses = robot.data.oMf
        return np.array([poses[frame].translation[2] for frame in self._frames])
