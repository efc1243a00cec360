"""`torques export`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable

import numpy as np

from dense_armor_ros._cli.outputs import format_of, refusal
from dense_armor_ros._cli.terminal import read_with_cautions, warn
from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing
from dense_armor_ros._tools.export import drives, header, mjcf, urdf
from dense_armor_ros.arm._internal import Model

_Writer = Callable[[Model], str]


def run(options: Namespace) -> None:
    """Write the physical model, and say what the format leaves out."""

    def gravity() -> Vector:
        """Return it for the formats that have a fixed base."""
        given = estimator.base.gravity_for_plans(options.gravity, "--gravity")
        return np.array(estimator.robot.gravity) if given is None else given

    def as_header(model: Model) -> str:
        return header.as_header(model, gravity(), options.namespace)

    formats: dict[str, tuple[_Writer, str]] = {
        ".urdf": (urdf.as_urdf, urdf.LACKS),
        **dict.fromkeys((".yaml", ".yml"), (drives.as_yaml, drives.LACKS)),
        ".xml": (lambda model: mjcf.as_mjcf(model, gravity()), mjcf.LACKS),
        **dict.fromkeys((".hpp", ".h"), (as_header, header.LACKS)),
    }
    write, lacks = format_of(options.out, formats)
    estimator, _ = read_with_cautions(options.checkpoint)
    own_urdf = estimator.robot.urdf.text.encode()
    if not options.force and options.out.is_file() and options.out.read_bytes() == own_urdf:
        raise refusal("out", options.out, "the URDF that the checkpoint was learned with")
    with replacing(options.out) as file:
        file.write(write(estimator.physical_model.without_part()))
    print(printable(f"Wrote '{options.out}'. This format does not hold {lacks}."))
    if joints := estimator.status.unready:
        warn([f"the model is unreliable after too little motion of {', '.join(joints)}"])
