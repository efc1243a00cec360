"""`torques export`."""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Callable

from dense_armor_ros._cli.outputs import format_of, refusal
from dense_armor_ros._cli.terminal import read_with_cautions, warn
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing
from dense_armor_ros._tools.export import drives, header, mjcf, urdf
from dense_armor_ros.arm._internal import Model

_FORMATS: dict[str, tuple[Callable[[Model], str], str]] = {
    ".urdf": (urdf.as_urdf, urdf.LACKS),
    ".yaml": (drives.as_yaml, drives.LACKS),
    ".yml": (drives.as_yaml, drives.LACKS),
    ".xml": (mjcf.as_mjcf, mjcf.LACKS),
}


def run(options: Namespace) -> None:
    """Write the physical model, and say what the format leaves out."""
    as_header = functools.partial(header.as_header, namespace=options.namespace), header.LACKS
    write, lacks = format_of(options.out, _FORMATS | dict.fromkeys((".hpp", ".h"), as_header))
    estimator, _ = read_with_cautions(options.checkpoint)
    own_urdf = estimator.robot.urdf.text.encode()
    if not options.force and options.out.is_file() and options.out.read_bytes() == own_urdf:
        raise refusal("out", options.out, "the URDF that the checkpoint was learned with")
    with replacing(options.out) as file:
        file.write(write(estimator.physical_model.without_part()))
    print(printable(f"Wrote '{options.out}'. This format does not hold {lacks}."))
    if joints := estimator.health.unready:
        warn([f"the model is unreliable after too little motion of {', '.join(joints)}"])
