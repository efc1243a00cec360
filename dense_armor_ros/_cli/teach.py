"""`torques teach`."""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Callable

import numpy as np

from dense_armor_ros._cli.options import check_outputs, format_of, settings_of
from dense_armor_ros._cli.terminal import print_table, progress
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.teach.bounds import Bounds
from dense_armor_ros._tools.teach.design import design
from dense_armor_ros._tools.teach.files import CAUTION, as_goal, as_table
from dense_armor_ros.errors import SettingError

_SHORTEST_APPROACH, _LONGEST_APPROACH = 1.0, 300.0  # s


def run(options: Namespace) -> None:
    """Design the motion and write it. Nothing is sent to a robot."""
    check_outputs(options)
    if not _SHORTEST_APPROACH <= options.approach <= _LONGEST_APPROACH:
        raise SettingError(f"--approach must be {_SHORTEST_APPROACH:g} to {_LONGEST_APPROACH:g} s")
    goal: Callable[..., str] = functools.partial(as_goal, approach=options.approach)
    write = format_of(options.out, {".yaml": goal, ".yml": goal, ".csv": as_table})
    robot = Pipeline(settings_of(options)).estimator.robot
    bounds = Bounds(
        robot, options.start, options.range, options.speed, options.min_height, options.acceleration
    )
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
    print(printable(f"Wrote '{options.out}'. Nothing was sent to a robot."))
    print(CAUTION)
