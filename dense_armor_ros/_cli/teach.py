"""`torques teach`."""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Callable

import numpy as np

from dense_armor_ros._cli.options import settings_of
from dense_armor_ros._cli.outputs import format_of
from dense_armor_ros._cli.terminal import print_table, progress
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.teach.bounds import Bounds
from dense_armor_ros._tools.teach.design import design, expected_error
from dense_armor_ros._tools.teach.files import CAUTION, as_goal, as_table
from dense_armor_ros.errors import SettingError

_SHORTEST_APPROACH, _LONGEST_APPROACH = 1.0, 300.0  # s
_LIMITING = 0.9  # of --tool-speed: a motion that reaches this is held back by it
_FASTER = 4.0  # times --tool-speed, for the motion that it is compared with


def run(options: Namespace) -> None:
    """Design the motion and write it. Nothing is sent to a robot."""
    if not _SHORTEST_APPROACH <= options.approach <= _LONGEST_APPROACH:
        raise SettingError(f"--approach must be {_SHORTEST_APPROACH:g} to {_LONGEST_APPROACH:g} s")
    goal: Callable[..., str] = functools.partial(as_goal, approach=options.approach)
    write = format_of(options.out, {".yaml": goal, ".yml": goal, ".csv": as_table})
    robot = Pipeline(settings_of(options)).estimator.robot
    limits = options.start, options.range, options.speed, options.min_height, options.acceleration
    bounds = Bounds(robot, *limits, options.tool_speed)
    with progress("designing") as advance:
        path = design(robot, bounds, options.duration, advance)
    with replacing(options.out) as file:
        file.write(write(robot.names, path))

    times = np.arange(0.0, options.duration, 0.01)
    position, *rates = (path(times, order) for order in range(3))
    columns = position.min(0), position.max(0), *(abs(rate).max(0) for rate in rates)
    print_table(
        f"{options.duration:g} s from rest to rest, in rad or m, and s",
        ["", "from", "to", "top speed", "top acceleration"],
        zip(robot.names, *columns, strict=True),
    )
    print(f"No link's origin sinks under {bounds.min_height:.3f} m in the base frame.")
    tool_speed = np.linalg.norm(np.diff(bounds.origins(position), axis=0), axis=2).max() / 0.01
    print(f"The tool and the links reach {tool_speed:.2f} m/s.")
    if tool_speed > _LIMITING * options.tool_speed:
        faster = _FASTER * options.tool_speed
        with progress("comparing") as advance:
            other = design(robot, Bounds(robot, *limits, faster), options.duration, advance)
        gain = 1.0 - expected_error(robot, other) / expected_error(robot, path)
        print(
            f"A faster motion, with --tool-speed {faster:g}, would show more of the inertias and "
            f"friction at speed. It would lower the model's expected error by {max(gain, 0.0):.0%}."
        )
    print(printable(f"Wrote '{options.out}'. Nothing was sent to a robot."))
    print(CAUTION)
