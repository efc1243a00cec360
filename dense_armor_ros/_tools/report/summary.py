"""All that `torques report` says of one checkpoint, as plain data."""

from __future__ import annotations

import math
from typing import Any

from dense_armor_ros._robot.links import joints_of
from dense_armor_ros._tools.report.figures import (
    joint_figures,
    link_combinations,
    load_figures,
    term_figures,
)
from dense_armor_ros._tools.report.learned import Learned
from dense_armor_ros.arm import Payload
from dense_armor_ros.arm._internal import physically_consistent

_IN_URDF = {"coulomb": "friction", "viscous": "damping"}


def summary(checkpoint: Learned) -> dict[str, Any]:
    """Return the report. docs/model.md lists its keys."""
    model = checkpoint.model
    robot = model.regressor.robot
    figures = joint_figures(model)
    (mass, *moments) = load_figures(model)
    joints: dict[str, dict[str, Any]] = {}
    for joint in joints_of(robot):
        urdf = {name: joint.dynamics(key) for name, key in _IN_URDF.items()}
        own = figures[joint.name].items()
        joints[joint.name] = {name: f._asdict() | {"urdf": urdf.get(name)} for name, f in own}

    for index, name in enumerate(robot.names):
        joints[name]["ripple"] = checkpoint.signatures.lines_of(index)
    com = Payload.of(model.regressor.named(physically_consistent(model))["load"]).com
    centre = None
    if com.any() and abs(mass.value) > 2.0 * mass.stddev:
        doubts = zip(moments, com.tolist(), strict=True)
        stddev = [math.hypot(m.stddev, at * mass.stddev) / abs(mass.value) for m, at in doubts]
        centre = {"value": com.tolist(), "stddev": stddev}
    determined, count = link_combinations(model)
    undetermined = [
        f"{joint}/{name}"
        for joint, own in figures.items()
        for name in own
        if not own[name].determined
    ]
    return {
        "robot": robot.urdf.name,
        "seconds_learned": model.seconds,
        "joints": joints,
        "terms": {
            joint: {name: figure._asdict() for name, figure in own.items()}
            for joint, own in term_figures(model).items()
        },
        "payload": {"frame": robot.tip_frame, "mass": mass._asdict(), "com": centre},
        "links": {"determined": determined, "combinations": count},
        "undetermined": undetermined + ["payload/mass"] * (not mass.determined),
        "needs_motion": checkpoint.needs_motion,
    }
