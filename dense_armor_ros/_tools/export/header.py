"""The physical model as one C++ header. `header.hpp.in` has the code, and this adds the numbers."""

from __future__ import annotations

import hashlib
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from string import Template

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.rows import SIGNALS
from dense_armor_ros._regressor.terms import CHOOSE_TERMS
from dense_armor_ros._robot.links import axis_of
from dense_armor_ros._signals.friction import BREAKAWAY_SPEED, SHARP_SPEED, SOFT_SPEED
from dense_armor_ros._tools.export.shared import drive_coefficients, drive_terms
from dense_armor_ros.arm._internal import Model, physically_consistent
from dense_armor_ros.errors import SettingError

LACKS = "the joints' limits"
_MACRO = re.compile("[A-Z][A-Z0-9_]{2,}|M_\\w+|SNAN\\w*")  # the standard library has hundreds


def as_header(model: Model, gravity: Iterable[float], namespace: str) -> str:
    """Return the document."""
    _check_namespace(namespace)
    robot = model.regressor.robot
    learned = model.regressor.named(physically_consistent(model))
    links = robot.inertial + learned["inertial"]
    drives = drive_coefficients(model)
    joints = []
    for index, name in enumerate(robot.names):
        linear, angular = axis_of(robot, index).reshape(2, 3)
        kind = "true" if linear.any() else "false"
        drive = _braced(f"/* {key} */ {_numbers([own[index]])}" for key, own in drives.items())
        fields = [
            f"{robot.model.parents[index + 1]}, {kind}, {_vector(linear + angular)}",
            f"// placement\n{_pose(robot.model.jointPlacements[index + 1].homogeneous)}",
            f"// link\n{_body(links[index])}",
            f"// urdf_link\n{_body(robot.inertial[index])}",
            f"// drive\n{drive}",
        ]
        joints.append(f"// {_literal(name)}\n{_braced(fields)},")
    values = {
        "robot": _literal(robot.urdf.name),
        "namespace": namespace,
        "choose_terms": _indented(
            "\n".join(f'"{line} "' for line in textwrap.wrap(CHOOSE_TERMS, 78)), 16
        ),
        "joints": robot.size,
        "names": "    " + _indented("\n".join(f"{_literal(name)}," for name in robot.names), 4),
        "tip_frame": _literal(robot.tip_frame),
        "gravity": _vector(gravity),
        "bearing_joint": robot.bearing_joint,
        "harmonics": learned["counterbalance"].shape[1],
        "counterbalance": _indented(_braced(map(_vector, learned["counterbalance"])), 4),
        "breakaway_speed": BREAKAWAY_SPEED,
        "sharp_speed": SHARP_SPEED,
        "soft_speed": SOFT_SPEED,
        "model": "    " + _indented("\n".join(joints), 4),
        "drive_fields": _indented("\n".join(f"double {key};" for key in drives), 2),
        "drive_torque": _indented(_drive_torque(model), 2),
        "tip_joint": robot.tip_link,
        "tip": _indented(_pose(robot.tip_placement.homogeneous), 4),
        "load": _indented(_body(learned["load"] @ robot.load_to_link), 4),
    }
    template = Template(Path(__file__).with_name("header.hpp.in").read_text("utf-8"))
    digest = hashlib.sha256(template.safe_substitute(values).encode()).hexdigest()
    return template.substitute(values, fingerprint=f"model_{digest[:12]}")


def _drive_torque(model: Model) -> str:
    """Return a statement for each coefficient, which adds its torque if its group is asked for."""
    terms = {term.exported_as or term.name: term for term in drive_terms(model)}
    return "\n".join(
        f"if (terms & term::{term.group}) "
        f"sum += {' * '.join([f'd.{key}', *(SIGNALS[name] for name in term.feature)])};"
        for key, term in terms.items()
    )


def _check_namespace(namespace: str) -> None:
    """Refuse keywords, macros, and what the standard headers declare outside any namespace."""
    words = Path(__file__).with_name("reserved_words.txt").read_text("utf-8").split()
    for part in namespace.split("::"):
        is_name = re.fullmatch(r"[A-Za-z]\w*", part, re.ASCII)
        if not is_name or part in words or _MACRO.fullmatch(part):
            raise SettingError(
                f"--namespace '{namespace}' is no name for a C++ namespace: give one such as "
                "left_arm or cell::left_arm, which is no keyword, macro or name of the C library"
            )


def _literal(text: str) -> str:
    """Quote a name. All but plain characters are octal escapes, so it can end no string or line."""
    escaped = re.sub(rb"[^\w .:/+-]", lambda byte: b"\\%03o" % ord(byte[0]), text.encode())
    return f'"{escaped.decode()}"'


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(repr(float(value) + 0.0) for value in values)


def _vector(values: Iterable[float]) -> str:
    return f"{{{_numbers(values)}}}"


def _pose(homogeneous: Vector) -> str:
    return _braced(map(_vector, homogeneous[:3].T))


def _body(parameters: Vector) -> str:
    mass = parameters[:1]
    moment = parameters[1:4]
    inertia = parameters[4:]
    return _braced([_numbers(mass), _vector(moment), _numbers(inertia[:3]), _numbers(inertia[3:])])


def _braced(lines: Iterable[str]) -> str:
    return "{" + _indented(",\n".join(lines), 1) + "}"


def _indented(text: str, spaces: int) -> str:
    """Indent every line but the first."""
    return text.replace("\n", "\n" + " " * spaces)
