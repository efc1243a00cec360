"""Points along the arm at which a force may act."""

from __future__ import annotations

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.tool import carrier

_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)  # `a @ (b @ _CROSS)` is a × b


class Sites:
    """Two points on each link: its centre of mass, and its far end.

    Attributes:
        links: The name of each site's link.
        wrist: The names of the link that carries the tip, and of the two before it.
        tool: The site at the tip.
        places: Where each site was at the latest `jacobians`, in the base's frame.
    """

    def __init__(self, robot: Robot) -> None:
        """Place the sites."""
        self._robot = robot
        model = robot.model
        joints = range(1, model.njoints)
        ends = {model.parents[joint]: model.jointPlacements[joint].translation for joint in joints}
        ends[carrier(model, robot.tip)] = robot.tip_placement.translation
        centres = {joint: model.inertias[joint].lever for joint in joints}
        self._points = np.array([(centres[j], ends.get(j, centres[j])) for j in joints])
        moves = [[other in model.supports[joint] for other in joints] for joint in joints]
        self._moved_by = np.repeat(moves, 2, axis=0)[..., None]
        bodies = (frame for frame in enumerate(model.frames) if frame[1].type == pin.FrameType.BODY)
        first = {carrier(model, index): frame.name for index, frame in reversed(list(bodies))}
        self.places = self._points.reshape(-1, 3)
        self.tool = 2 * robot.tip_link + 1
        self.links = [first[joint] for joint in joints for _ in range(2)]
        self.wrist = {first[joint] for joint in list(model.supports[robot.tip_link + 1])[1:][-3:]}

    def jacobians(self, position: Vector) -> Vector:
        """Return each site's velocity per unit of each joint's, in the base's six axes."""
        robot = self._robot
        twists = pin.computeJointJacobians(robot.model, robot.data, robot.configuration(position))
        linear, angular = np.reshape(twists, (2, 3, -1)).swapaxes(1, 2)
        poses = np.array([pose.homogeneous for pose in robot.data.oMi.tolist()[1:]])
        points = self._points @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
        self.places = points.reshape(-1, 3)
        jacobians = np.empty((len(self.links), robot.size, 6))
        jacobians[..., :3] = linear + angular @ points.reshape(-1, 3).dot(_CROSS).reshape(-1, 3, 3)
        jacobians[..., 3:] = angular
        return jacobians * self._moved_by

    def point(self, site: int) -> Vector:
        """Return a site's place in its link's frame."""
        return self._points[divmod(site, 2)]

    def in_link(self, site: int, vector: Vector) -> Vector:
        """Turn a vector from the base's axes into the link's, at the latest `jacobians`."""
        return vector @ self._robot.data.oMi[site // 2 + 1].rotation
