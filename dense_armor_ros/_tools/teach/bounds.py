"""Where a teaching motion may go, and how fast."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
import pinocchio as pin
from scipy.spatial.distance import pdist

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.tool import moving_links
from dense_armor_ros.errors import SettingError

_STOPS = 0.03  # of a joint's travel, kept clear of each end stop
_INSIDE = 0.999  # of the user's range and speed, so that rounding never passes them
_INSIDE_BETWEEN_CHECKS = 0.995  # of the tool's speed, which is checked only at some times
_CLEARANCE = 0.17  # of the reach, between two links' centre lines: each is about half as thick
_POINTS = 8  # on each of those lines
_USUAL_HEIGHT = 0.1  # m
_SAG = 0.005  # m by which a path may dip between two of the poses that are checked


class Bounds:
    """The user's limits, within the URDF's.

    Attributes:
        start: The pose in which the motion begins and ends.
        lower, upper, speed: For each joint.
        acceleration: For every joint. A URDF has no limit on it.
        min_height: Along the base's z, for the origin of each link that can rise or fall.
        tool_speed: In m/s, for the tip and for the origin of every link.
    """

    def __init__(
        self,
        robot: Robot,
        start: Sequence[float],
        reach: Sequence[float],
        share: float,
        min_height: float | None,
        acceleration: float = 5.0,
        tool_speed: float = 0.25,
    ) -> None:
        """Allow each joint `reach` to either side of `start`, at a share of its speed limit."""
        self._robot = robot
        joints = ", ".join(robot.names)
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
        if not tool_speed > 0.0:
            raise SettingError(f"--tool-speed must be above 0, not {tool_speed:g}")
        self.tool_speed = _INSIDE_BETWEEN_CHECKS * tool_speed
        self.start = here = np.array(start, float)
        lower, upper = np.array([robot.lower, robot.upper]) + robot.endless * here
        for name, low, value, high in zip(robot.names, lower, here, upper, strict=True):
            if not low <= value <= high:
                raise SettingError(
                    f"--start has {name} at {value:g}, outside {low:g} to {high:g} (rad or m)"
                )
        clear = _STOPS * (upper - lower)
        way = _INSIDE * np.array(reach)
        self.lower = np.clip(lower + clear, here - way, here)
        self.upper = np.clip(upper - clear, here, here + way)
        self.speed = _INSIDE * share * robot.speed_limit
        self.acceleration = _INSIDE * acceleration

        links = moving_links(robot.model)
        self._frames = list(links.values())
        typical = self.origins(robot.typical_states(20)[:, 0])
        self._rises = np.ptp(typical[..., 2], axis=0) > 1e-6
        links = {name: links[name] for name in itertools.compress(links, self._rises)}
        heights = self.origins(here[None])[0, self._rises, 2]
        lowest = heights.min(initial=np.inf)
        self.min_height = min(_USUAL_HEIGHT, lowest) if min_height is None else min_height
        if lowest < self.min_height:
            raise SettingError(
                f"--start has {list(links)[heights.argmin()]} at a height of {lowest:.3f} m, "
                f"under --min-height {min_height:g}"
            )
        self._floors = np.minimum(self.min_height + _SAG, heights - 1e-9)
        self._gaps = self._least_gaps()

    def allow(self, times: Vector, positions: Vector) -> bool:
        """Tell whether poses at those times keep the height, the speed and the links' distance."""
        origins = self.origins(positions)
        speeds = np.linalg.norm(np.diff(origins, axis=0), axis=2) / np.diff(times)[:, None]
        return bool(
            (origins[:, self._rises, 2] >= self._floors).all()
            and speeds.max() <= self.tool_speed
            and all((pdist(self._centre_line(pose)) >= self._gaps).all() for pose in positions[::4])
        )

    def origins(self, positions: Vector) -> Vector:
        """Return where the links are, by pose, link and axis of the base."""
        robot = self._robot
        origins = np.empty((len(positions), len(self._frames), 3))
        for position, own in zip(positions, origins, strict=True):
            pin.framesForwardKinematics(robot.model, robot.data, robot.configuration(position))
            poses = robot.data.oMf
            own[:] = [poses[frame].translation for frame in self._frames]
        return origins

    def _centre_line(self, position: Vector) -> Vector:
        """Return points on the lines that lead from the base through each joint to the tip."""
        robot = self._robot
        pin.forwardKinematics(robot.model, robot.data, robot.configuration(position))
        poses = [robot.data.oMi[joint] for joint in robot.model.supports[robot.tip_link + 1]]
        corners = np.array([pose.translation for pose in (*poses, poses[-1] * robot.tip_placement)])
        return np.linspace(corners[1:], corners[:-1], _POINTS, False, axis=1)[:, ::-1].reshape(
            -1, 3
        )

    def _least_gaps(self) -> Vector:
        """Return the distance that each pair of those points must keep, or that of the start.

        Points that are near each other along the line are parts of one link or of its neighbour.
        """
        points = self._centre_line(self.start)
        along = np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
        clearance = _CLEARANCE * self._robot.reach
        apart = pdist(along[:, None]) > 2.0 * clearance
        return apart * np.minimum(clearance, pdist(points) - 1e-9)
