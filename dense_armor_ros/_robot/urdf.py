"""Find a URDF and check it."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import AnyStr
from xml.etree.ElementTree import Element
from xml.parsers import expat

import pinocchio as pin

from dense_armor_ros._robot.outline import outline
from dense_armor_ros._robot.parser import parse
from dense_armor_ros._robot.tool import moving_links, without_fingers
from dense_armor_ros.errors import UrdfError

_BUNDLED = Path(__file__).with_name("panda.urdf")
_MOVING = ("revolute", "continuous", "prismatic")
_BLANK = "\ufeff \t\r\n"
_WRONG_ENCODING = expat.errors.codes[expat.errors.XML_ERROR_INCORRECT_ENCODING]
_LARGEST = 1 << 20
_MOST_JOINTS = 1000

Source = str | os.PathLike[str]
"""`panda`, the path of a URDF, or its XML."""


class Urdf:
    """A checked robot description.

    Attributes:
        text: The document as it was written, from its first `<`.
        name: The robot's name.
        model: The pinocchio model, with every joint.
        moving_joints: Every joint that is not fixed, parents first.
        arm_joints: Those that move the arm. Fingers and mimic joints are left out.
        massless: Whether no link that moves has a mass.
    """

    def __init__(self, source: Source) -> None:
        """Read and check the description."""
        is_xml = isinstance(source, str) and source.lstrip(_BLANK).startswith("<")
        label = "the robot description" if is_xml else f"URDF '{source}'"
        try:
            self.text = _within_size(str(source) if is_xml else _read(source)).lstrip(_BLANK)
            robot = _robot_in(self.text)
            self.model, complaints = parse(self.text)
            _check_inertials(robot, self.model, complaints)
        except OSError as error:
            raise UrdfError(
                f"cannot read {label}: {error.strerror}. Give 'panda' or the path of a .urdf file"
            ) from None
        except ValueError as error:
            raise UrdfError(f"{label} {error}") from None

        joints = robot.findall("joint")
        mimics = {j.get("name", ""): m.get("joint", "") for j in joints for m in j.findall("mimic")}
        self.name: str = self.model.name
        self.moving_joints: tuple[str, ...] = tuple(self.model.names)[1:]
        self.arm_joints = without_fingers(self.model, mimics)
        self.massless = not any(inertia.mass > 0 for inertia in list(self.model.inertias)[1:])
        if not self.arm_joints:
            raise UrdfError(f"{label} has no revolute, continuous or prismatic arm joint")


def _read(source: Source) -> str:
    with (_BUNDLED if source == "panda" else Path(source).expanduser()).open("rb") as file:
        data = _within_size(file.read(_LARGEST + 1))
    pieces: list[str] = []
    parser = expat.ParserCreate()
    parser.DefaultHandler = pieces.append  # gets all of the text as it stands, decoded
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        if error.code == _WRONG_ENCODING:
            raise ValueError("is not saved in the encoding that its first line names") from None
        return data.decode(errors="replace")  # ROS takes much that XML forbids, and reads it so
    return "".join(pieces)


def _within_size(document: AnyStr) -> AnyStr:
    if len(document) > _LARGEST:
        raise ValueError(f"is over {_LARGEST >> 20} MiB")
    return document


def _robot_in(text: str) -> Element:
    """Return `<robot>`, if it is one that can be modelled."""
    document = outline(text)
    if not len(document):
        raise ValueError("is not XML")
    if (robot := document.find("robot")) is None:
        raise ValueError(f"is not a URDF: it starts with <{document[0].tag}>, not <robot>")
    declared = (name for name, uri in robot.items() if "xacro" in uri and "xmlns:" in name)
    macros = ("xacro:", *(f"{name.removeprefix('xmlns:')}:" for name in declared))
    if any(element.tag.startswith(macros) for element in robot.iter()):
        raise ValueError("is xacro: expand it with `xacro`, or use urdf:=topic")
    if len(joints := robot.findall("joint")) > _MOST_JOINTS:
        raise ValueError(f"has over {_MOST_JOINTS} joints")
    for joint in joints:
        name = joint.get("name")
        kind = joint.get("type")
        axis = joint.find("axis[@xyz]")
        if kind in ("floating", "planar"):
            raise ValueError(
                f"has the {kind} joint '{name}', but only arms on a fixed base are supported"
            )
        if kind in _MOVING and axis is not None and not any(_numbers(axis.attrib["xyz"])):
            raise ValueError(f"gives joint '{name}' an axis of no length")
    return robot


def _check_inertials(robot: Element, model: pin.Model, complaints: list[str]) -> None:
    """Refuse what the parser takes in or passes over, with wrong dynamics as the result."""
    moving = moving_links(model)
    for link in (link for link in robot.findall("link") if link.get("name") in moving):
        name = link.get("name")
        matters = False
        for element in [*link.findall("inertial/mass"), *link.findall("inertial/inertia")]:
            for key, text in element.items():
                number = _numbers(text)[0]
                if not math.isfinite(number) or (key == "value" and number < 0):
                    raise ValueError(f"has the bad {element.tag} '{text}' in link '{name}'")
                matters = matters or number != 0
        dropped = f"Could not parse inertial element for Link [{name}]"
        if matters and dropped in complaints:
            cause = complaints[complaints.index(dropped) - 1]
            raise ValueError(f"has an <inertial> in link '{name}' that ROS cannot read: {cause}")


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split()] or [math.nan]
    except ValueError:
        return [math.nan]
