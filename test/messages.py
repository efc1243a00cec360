"""Joint states as drivers send them, for the pipeline's tests and the node's."""

import math

import numpy as np

from dense_armor_ros._common.message import Message

JOINTS = [f"panda_joint{number}" for number in range(1, 8)]
FINGERS = ["panda_finger_joint1", "panda_finger_joint2"]


def clean(readings, names=JOINTS):
    return [Message(100.0 + r.time, r.time, list(names), *r[1:4]) for r in readings]


def shuffled_among_fingers(message, rng):
    order = rng.permutation(9)
    names = [[*message.names, *FINGERS][index] for index in order]
    arrays = (np.r_[part, 0.02, math.nan][order] for part in message[3:6])
    return Message(message.stamp, message.arrival, names, *arrays)


def _first(values, value):
    return np.r_[value, values[1:]]


# How to spoil a message, the cause that it is counted under, and whether it is still predicted.
UNUSABLE = {
    "a gripper's": (lambda m: m._replace(names=FINGERS), "other_joints", False),
    "a second arm's": (
        lambda m: m._replace(names=[f"left_{n}" for n in JOINTS]),
        "other_joints",
        False,
    ),
    "no names": (lambda m: m._replace(names=[]), "no_names", False),
    "a joint missing": (lambda m: m._replace(names=JOINTS[:6]), "missing_joints", False),
    "no position": (lambda m: m._replace(position=[]), "no_position", False),
    "short position": (lambda m: m._replace(position=m.position[:6]), "no_position", False),
    "NaN position": (
        lambda m: m._replace(position=_first(m.position, math.nan)),
        "no_position",
        False,
    ),
    "position spike": (
        lambda m: m._replace(position=_first(m.position, 1e6)),
        "out_of_range",
        False,
    ),
    "velocity spike": (
        lambda m: m._replace(velocity=_first(m.velocity, 1e6)),
        "out_of_range",
        False,
    ),
    "late stamp": (lambda m: m._replace(stamp=m.stamp - 0.1), "out_of_order", False),
    "no effort": (lambda m: m._replace(effort=[]), "no_effort", True),
    "short effort": (lambda m: m._replace(effort=m.effort[:3]), "no_effort", True),
    "infinite effort": (lambda m: m._replace(effort=_first(m.effort, math.inf)), "no_effort", True),
    "zero effort": (lambda m: m._replace(effort=np.zeros(7)), "zero_effort", True),
    "effort spike": (lambda m: m._replace(effort=_first(m.effort, 1e6)), "out_of_range", True),
}

# How to spoil a whole stream, and what the diagnostics must then say.
SUSPECT = {
    "no names": (lambda m: m._replace(names=[]), "fill in the field `name`"),
    "wrong names": (lambda m: m._replace(names=list("abcdefg")), "expected panda_joint1"),
    "two arms": (
        lambda m: m._replace(names=[f"{side}_{n}" for side in ("left", "right") for n in JOINTS]),
        "set joint_prefix",
    ),
    "zeros": (lambda m: m._replace(effort=np.zeros(7)), "effort is all zeros"),
    "negated": (lambda m: m._replace(effort=-m.effort), "set effort_scale to [-1.0]"),
    "one negated": (
        lambda m: m._replace(effort=m.effort * [1, 1, 1, -1, 1, 1, 1]),
        "negated on panda_joint4:",
    ),
    "one zero": (
        lambda m: m._replace(effort=m.effort * [1, 1, 1, 0, 1, 1, 1]),
        "always zero on panda_joint4",
    ),
    "second publisher": (
        lambda m: m._replace(position=m.position * (round(m.arrival * 50) % 5 > 0)),
        "second publisher",
    ),
    "current": (lambda m: m._replace(effort=m.effort / 12), "like motor current on all joints"),
    "gravity-free": (lambda m: m._replace(effort=0.5 * np.tanh(m.velocity / 0.1)), "gravity-free"),
    "degrees": (lambda m: m._replace(velocity=np.degrees(m.velocity)), "in degrees on all joints"),
    "misspelled": (
        lambda m: m._replace(names=[*JOINTS[:6], "panda_jiont7"]),
        "'panda_jiont7' meant",
    ),
    "frozen": (lambda m: Message(*m[:3], *np.full((3, 7), -0.5)), "stream is frozen"),
}
