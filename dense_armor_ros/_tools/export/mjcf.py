"""The modelled joints as a MuJoCo model."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.bodies import Body
from dense_armor_ros._robot.links import axis_of, joints_of
from dense_armor_ros._tools.export.shared import EXPORTED, loaded_links, words
from dense_armor_ros._tools.report.figures import joint_figures
from dense_armor_ros.arm._internal import Model

LACKS = (
    "offsets, a counterbalance, friction's curve and coupling, meshes, "
    "or joints that are not modelled"
)
_DRIVE = {"armature": "rotor_inertia", "damping": "viscous", "frictionloss": "coulomb"}
_THICKNESS = 0.025  # of the reach: the radius of the sticks that stand for the links


def as_mjcf(model: Model, gravity: Vector) -> str:
    """Return the document: a body and a motor for each joint, and a site at the tip."""
    robot = model.regressor.robot
    figures = joint_figures(model)
    root = Element("mujoco", model=robot.urdf.name)
    SubElement(root, "compiler", angle="radian", autolimits="true")
    SubElement(root, "option", gravity=words(gravity), integrator="implicitfast")
    stick = {"type": "capsule", "size": words(_THICKNESS * robot.reach)}
    SubElement(SubElement(root, "default"), "geom", stick, contype="0", conaffinity="0")
    bodies = [SubElement(root, "worldbody")]
    motors = SubElement(root, "actuator")

    for index, (joint, matrix) in enumerate(
        zip(joints_of(robot), loaded_links(model), strict=True)
    ):
        parent = bodies[robot.model.parents[index + 1]]
        pose = robot.model.jointPlacements[index + 1]
        element = _attach(parent, "body", joint.links[0].name, pose.homogeneous)
        body = Body.of(matrix)
        inertia = words(list(body.entries().values()))
        SubElement(
            element, "inertial", pos=words(body.centre), mass=words(body.mass), fullinertia=inertia
        )
        linear, angular = axis_of(robot, index).reshape(2, 3)
        kind = {"name": joint.name, "type": "hinge" if angular.any() else "slide"}
        drive = {key: words(figures[joint.name][name].value) for key, name in _DRIVE.items()}
        if not robot.endless[index]:
            drive["range"] = words([robot.lower[index], robot.upper[index]])
        SubElement(element, "joint", kind | {"axis": words(linear + angular)} | drive)
        limit = words(robot.effort_limit[index] * np.array([-1.0, 1.0]))
        SubElement(motors, "motor", name=joint.name, joint=joint.name, ctrlrange=limit)
        bodies.append(element)
    last = bodies[robot.tip_link + 1]
    _attach(last, "site", robot.tip_frame, robot.tip_placement.homogeneous)
    indent(root)
    return tostring(root, encoding="unicode") + f"\n{EXPORTED}\n"


def _attach(parent: Element, tag: str, name: str, pose: Vector) -> Element:
    """Add a child at a homogeneous pose, and a stick that leads to it."""
    if np.linalg.norm(pose[:3, 3]) > 1e-6:
        SubElement(parent, "geom", fromto=f"0 0 0 {words(pose[:3, 3])}")
    quaternion = np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1)
    return SubElement(parent, tag, name=name, pos=words(pose[:3, 3]), quat=words(quaternion))
