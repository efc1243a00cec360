"""Find a URDF, or make one from xacro or MuJoCo XML, and check it."""

from __future__ import annotations

import importlib.util
import math
import os
from pathlib import Path
from typing import AnyStr
from xml.etree.ElementTree import Element
from xml.parsers import expat

import pinocchio as pin

from dense_armor_ros._robot.mjcf import urdf_of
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
_ARMATURE = "dynamics[@armature]"

Source = str | os.PathLike[str]
"""`panda`; the path of a URDF, a xacro file or a MuJoCo model; or the XML itself."""


class Urdf:
    """A checked robot description.

    Attributes:
        text: The URDF as it was written, from its first `<`, or as it was made.
        name: The robot's name.
        model: The pinocchio model, with every joint.
        moving_joints: Every joint that is not fixed, parents first.
        arm_joints: Those that move the arm. Fingers and mimic joints are left out.
        drives: Armature, damping and friction, of the joints that give all three as MuJoCo's do.
            A plain URDF's damping and friction are too often placeholders.
        massless: Whether no link that moves has a mass.
    """

    def __init__(self, source: Source) -> None:
        """Read and check the description."""
        is_xml = isinstance(source, str) and source.lstrip(_BLANK).startswith("<")
        label = "the robot description" if is_xml else f"URDF '{source}'"
        try:
            text = _within_size(str(source) if is_xml else _read(source)).lstrip(_BLANK)
            self.text = _as_urdf(text, None if is_xml else Path(source).expanduser())
            robot = _robot_in(self.text)
            self.model, complaints = parse(self.text)
            _check_inertials(robot, self.model, complaints)
        except OSError as error:
            raise UrdfError(
                f"cannot read {label}: {error.strerror}. Give 'panda' or the path of a file"
            ) from None
        except ValueError as error:
            raise UrdfError(f"{label} {error}") from None

        joints = robot.findall("joint")
        mimics = {j.get("name", ""): m.get("joint", "") for j in joints for m in j.findall("mimic")}
        self.name: str = self.model.name
        self.moving_joints: tuple[str, ...] = tuple(self.model.names)[1:]
        self.arm_joints = without_fingers(self.model, mimics)
        self.massless = not any(inertia.mass > 0 for inertia in list(self.model.inertias)[1:])
        self.drives = {
            j.get("name", ""): _drive(j) for j in joints if j.find(_ARMATURE) is not None
        }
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


def _as_urdf(text: str, path: Path | None) -> str:
    document = outline(text)
    if document.find("mujoco") is not None:
        return _within_size(urdf_of(text, path))
    if path and (robot := document.find("robot")) is not None and _has_macros(robot):
        return _within_size(_expanded(path))
    return text


def _has_macros(robot: Element) -> bool:
    declared = (name for name, uri in robot.items() if "xacro" in uri and "xmlns:" in name)
    macros = ("xacro:", *(f"{name.removeprefix('xmlns:')}:" for name in declared))
    return any(element.tag.startswith(macros) for element in robot.iter())


def _expanded(path: Path) -> str:
    if importlib.util.find_spec("xacro") is None:
        raise ValueError(
            "is xacro: install ros-$ROS_DISTRO-xacro, or without ROS pip install xacro"
        )
    import xacro

    try:
        return str(xacro.process_file(str(path)).toxml())
    except (
        Exception
    ) as error:  # xacro passes on whatever an expression or a package's search raises
        advice = "If it needs arguments or packages, expand it with `xacro`, or use urdf:=topic"
        raise ValueError(f"cannot be expanded by xacro: {error}. {advice}") from None


def _drive(joint: Element) -> list[float]:
    given = joint.findall(_ARMATURE)[0]
    values = (_numbers(given.get(key, "0"))[0] for key in ("armature", "damping", "friction"))
    return [value if 0.0 < value < math.inf else 0.0 for value in values]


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
    if _has_macros(robot):
        raise ValueError("is xacro: give the path of its file, or expand it with `xacro`")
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
