"""What a URDF cannot hold, and the load as the drivers want it, as YAML."""

from __future__ import annotations

from typing import Any

import numpy as np
import yaml

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.bodies import Body, moved, pseudo_inertia, seen_from
from dense_armor_ros._robot.links import joints_of
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._tools.export.shared import drive_coefficients, drive_terms
from dense_armor_ros._tools.report.figures import UNITS, joint_figures
from dense_armor_ros.arm import Payload
from dense_armor_ros.arm._internal import Model, physically_consistent

LACKS = "the links' inertias"
_FLANGES = ("tool0", "link8", "flange")  # UR's `flange` is turned against its controller's frame
_UNITS = UNITS | {
    "middle": "rad",
    "coupled_viscous": "Nm s/rad",
    "coupled_coulomb": "Nm",
    "gravity": "m/s^2",
    "counterbalance": "Nm",
    "mass": "kg",
    "com": "m",
    "inertia": "kg m^2",
}
_HEADER = """\
# The physical model; docs/model.md has its equation. For a prismatic joint, read N for Nm,
# m for rad and kg for kg m^2.
# payload: the load beyond the URDF.
# flange_load: requests for the drivers. On a Franka, keep the end effector set in Desk, and send
#   franka_set_load_beyond_end_effector. All the others hold the URDF's tool as well as the payload.
"""


def as_yaml(model: Model) -> str:
    """Return the document."""
    robot = model.regressor.robot
    learned = model.regressor.named(physically_consistent(model))
    finer = drive_coefficients(model)
    joints = {
        name: {key: figure.value for key, figure in figures.items()}
        | {key: values.item(index) for key, values in finer.items() if key not in figures}
        for index, (name, figures) in enumerate(joint_figures(model).items())
    }
    payload = Payload.of(learned["load"])
    document = {
        "robot": robot.urdf.name,
        "units": {term.exported_as or term.name: term.unit for term in drive_terms(model)} | _UNITS,
        "gravity": list(robot.gravity),
        "joints": joints,
        "counterbalance": {
            "joint": robot.names[robot.bearing_joint],
            **dict(zip(("sines", "cosines"), learned["counterbalance"].tolist(), strict=True)),
        },
        "payload": {"frame": robot.tip_frame, "mass": payload.mass, "com": payload.com.tolist()},
        "flange_load": _flange_load(robot, learned["load"]),
    }
    return _HEADER + yaml.safe_dump(_rounded(document), sort_keys=False)


def _flange_load(robot: Robot, load: Vector) -> dict[str, Any]:
    """Return the requests for Franka's `SetLoad` and UR's `SetPayload`."""
    links = joints_of(robot)[robot.tip_link].links
    flange = next((k for end in _FLANGES for k in links if k.name.endswith(end)), links[0])
    tool = sum(moved(pseudo_inertia(link.parameters), link.pose) for link in links[1:])
    payload = pseudo_inertia(load @ robot.load_to_link)
    beyond, whole = (_body(seen_from(each, flange.pose)) for each in (payload, tool + payload))
    centre = dict(zip("xyz", whole.centre.tolist(), strict=True))
    point_mass = {"mass": whole.mass, "center_of_gravity": centre}
    return {
        "frame": flange.name,
        "franka_set_load_beyond_end_effector": _set_load(beyond),
        "franka_set_load": _set_load(whole),
        "ur_set_payload": point_mass,
        "ur_set_payload_with_inertia": point_mass | whole.entries(),
        "ur_msgs_3_set_payload": {"payload": {"m": whole.mass, "com": centre} | whole.entries()},
    }


def _body(matrix: Vector) -> Body:
    """Read a pseudo-inertia. A body too light to have a known centre is a point at the flange."""
    known = Payload.of(matrix[3, [3, 0, 1, 2]])
    return Body.of(matrix if known.com.any() else np.diag([0.0, 0.0, 0.0, known.mass]))


def _set_load(body: Body) -> dict[str, Any]:
    centre = body.centre.tolist()
    inertia = body.inertia.ravel().tolist()
    return {"mass": body.mass, "center_of_mass": centre, "load_inertia": inertia}


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return value if isinstance(value, str) else round(float(value), 9) + 0.0
