"""The URDF's own links and joints, behind the bodies that the model lumps them into."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.outline import Element, outline
from dense_armor_ros._robot.tool import carrier, moving_links


class Link(NamedTuple):
    """A link, its homogeneous pose in the frame of the joint that moves it, and its parameters.

    Attributes:
        parameters: The URDF's ten, in the link's own frame.
    """

    name: str
    element: Element
    pose: Vector
    parameters: Vector


class Joint(NamedTuple):
    """A modelled joint. The first of its links is its child, and the others ride on that."""

    name: str
    element: Element
    links: list[Link]

    def dynamics(self, key: str) -> float | None:
        """Return the URDF's `friction` or `damping`, if it gives one."""
        found = _numbers(self.element.find("dynamics"), key, np.nan)[0]
        return float(found) if np.isfinite(found) else None


def joints_of(robot: Robot) -> list[Joint]:
    """Return the robot's joints in its order."""
    document = outline(robot.urdf.text)
    model = robot.model
    named = {(e.tag, e.get("name")): cast(Element, e) for e in document.iterfind("robot/*")}
    joints = [Joint(name, named["joint", name], []) for name in robot.names]
    for name, frame in moving_links(model).items():
        joint = joints[carrier(model, frame) - 1]
        element = named["link", name]
        link = Link(name, element, model.frames[frame].placement.homogeneous, _parameters(element))
        is_child = any(child.get("link") == name for child in joint.element.iterfind("child"))
        joint.links.insert(0 if is_child else len(joint.links), link)
    return joints


def axis_of(robot: Robot, joint: int) -> Vector:
    """Return a joint's direction in its own frame: three linear entries, then three angular."""
    model = robot.model
    jacobian = pin.computeJointJacobian(model, robot.data, pin.neutral(model), joint + 1)
    return np.reshape(jacobian, (6, -1))[:, joint]


def _parameters(link: Element) -> Vector:
    origin, mass, inertia = (link.find(f"inertial/{tag}") for tag in ("origin", "mass", "inertia"))
    matrix = np.array(
        [[_numbers(inertia, f"i{min(a, b)}{max(a, b)}")[0] for a in "xyz"] for b in "xyz"]
    )
    turn = pin.rpy.rpyToMatrix(_numbers(origin, "rpy"))
    body = pin.Inertia(_numbers(mass, "value")[0], _numbers(origin, "xyz"), turn @ matrix @ turn.T)
    return body.toDynamicParameters()


def _numbers(element: Any, key: str, otherwise: float = 0.0) -> Vector:
    """Read three numbers, or one three times."""
    try:
        return np.array(element.get(key).split(), float) * np.ones(3)
    except (AttributeError, ValueError):
        return np.full(3, otherwise)
