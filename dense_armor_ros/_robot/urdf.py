"""Find a URDF, check it, and tell the arm's joints from the gripper's."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pinocchio as pin

from dense_armor_ros.errors import UrdfError

_BUNDLED = Path(__file__).with_name("panda.urdf")
_GRIPPER = re.compile("finger|gripper|knuckle", re.IGNORECASE)
_MOVING = ("revolute", "continuous", "prismatic")

Source = str | os.PathLike[str]
"""`panda`, the path of a URDF, or its XML."""


class Urdf:
    """A checked robot description.

    Attributes:
        text: The XML.
        name: The robot's name.
        model: The pinocchio model, with every joint.
        arm_joints: The joints that move the arm, parents first. Fingers are left out.
    """

    def __init__(self, source: Source) -> None:
        """Read and check the description."""
        is_xml = isinstance(source, str) and source.lstrip("\ufeff \t\r\n").startswith("<")
        label = "the robot description" if is_xml else f"URDF '{source}'"
        try:
            if is_xml:
                root = ElementTree.fromstring(str(source).lstrip("\ufeff \t\r\n"))
            else:
                path = _BUNDLED if source == "panda" else Path(source).expanduser()
                root = ElementTree.parse(path).getroot()
        except OSError as error:
            raise UrdfError(
                f"cannot read {label}: {error.strerror}. Give 'panda' or the path of a .urdf file"
            ) from None
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise UrdfError(f"{label} is not XML: {error}") from None
        if any("xacro" in element.tag for element in root.iter()):
            raise UrdfError(f"{label} is xacro: expand it with `xacro`, or use urdf:=topic")
        if root.tag != "robot":
            raise UrdfError(f"{label} is not a URDF: it starts with <{root.tag}>, not <robot>")
        joints = root.findall("joint")
        for joint in joints:
            if joint.get("type") in ("floating", "planar"):
                raise UrdfError(
                    f"{label} has the {joint.get('type')} joint '{joint.get('name')}', "
                    "but only arms on a fixed base are supported"
                )
        _check_numbers(root, label)

        self.text = ElementTree.tostring(root, encoding="unicode")
        self.name = root.get("name", "")
        try:
            self.model = pin.buildModelFromXML(self.text)
        except (ValueError, RuntimeError) as error:
            raise UrdfError(f"{label} is not valid: {error}") from None
        self.arm_joints = self._without_gripper([j for j in joints if j.get("type") in _MOVING])
        if not self.arm_joints:
            raise UrdfError(f"{label} has no revolute, continuous or prismatic arm joint")
        if not any(inertia.mass > 0 for inertia in list(self.model.inertias)[1:]):
            raise UrdfError(f"{label} gives its links no mass: add <inertial> elements")

    def _without_gripper(self, joints: list[ElementTree.Element]) -> tuple[str, ...]:
        """Drop mimic joints, and fingers: joints that look like one and carry no arm joint."""
        mimics = {j.get("name"): m.get("joint") for j in joints for m in j.findall("mimic")}
        model, arm = self.model, set[int]()
        for index in reversed(range(1, model.njoints)):
            name = model.names[index]
            finger = name in mimics.values() or _GRIPPER.search(name)
            if name not in mimics and (not finger or arm.intersection(model.subtrees[index])):
                arm.add(index)
        return tuple(model.names[index] for index in sorted(arm))


def _check_numbers(root: ElementTree.Element, label: str) -> None:
    """Refuse what pinocchio would take in, with wrong dynamics as the result."""
    for link in root.findall("link"):
        for element in [*link.findall("inertial/mass"), *link.findall("inertial/inertia")]:
            for key, text in element.items():
                number = _numbers(text)[0]
                if not math.isfinite(number) or (key == "value" and number < 0):
                    raise UrdfError(
                        f"{label} has the bad {element.tag} '{text}' in link '{link.get('name')}'"
                    )
    for joint in root.findall("joint"):
        axes = joint.findall("axis[@xyz]") if joint.get("type") in _MOVING else []
        if axes and not any(_numbers(axes[0].attrib["xyz"])):
            raise UrdfError(f"{label} gives joint '{joint.get('name')}' an axis of no length")


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split()] or [math.nan]
    except ValueError:
        return [math.nan]
