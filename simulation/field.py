"""A rigid Panda's log or URDF, spoiled by each kind of fault that drivers, files and users show."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from simulation.arms import PANDA
from simulation.cache import rigid_log
from simulation.log import Log
from simulation.rigid import Job
from simulation.trials import announcing

OFFSET_STEPS = np.array([0.8, -1.5, 0.6, 1.2, -0.4, 0.5, 0.2])  # Nm, in `rezeroed`


def recording(name: str, seed: int = 0) -> Log:
    """Return a log. Drivers' faults are compared with `clean`, and those after it with `sound`."""
    rng = np.random.default_rng(seed)

    def roaming(**options: object) -> Log:
        return rigid_log(replace(Job(seed=seed, seconds=60, roam=True), **options))

    def spoiled(field: str, spoil: Callable[[Log], object], **options: object) -> Log:
        log = roaming(**options)
        return replace(log, **{field: spoil(log)})

    joint = np.eye(7)
    wrist = np.arange(7) >= 4
    stiffness = [4, 0, 0, 0, 2, 0, 1]
    makers: dict[str, Callable[[], Log]] = {
        "clean": roaming,
        "brakes": lambda: _braked(roaming(), rng),
        "held-values": lambda: _held(roaming(rate=250), 5),
        "even-stamps": lambda: roaming(rate=500),
        "bunched-stamps": lambda: _bunched(roaming(rate=500), rng),
        "velocity-degrees": lambda: spoiled("velocity", lambda log: np.degrees(log.velocity)),
        "velocity-halved": lambda: spoiled("velocity", lambda log: log.velocity / 2),
        "velocity-unsigned": lambda: spoiled("velocity", lambda log: abs(log.velocity)),
        "spring": lambda: spoiled(
            "effort", lambda log: log.effort + (log.position - PANDA.home) * stiffness
        ),
        "tilted": lambda: roaming(gravity=(6.937, 0.0, -6.937)),
        "ceiling": lambda: roaming(gravity=(0.0, 0.0, 9.81)),
        "effort-scale": lambda: spoiled(
            "effort", lambda log: log.effort / [1, -12, 1, -12, 1, 1, 1]
        ),
        "coupled": lambda: spoiled(
            "position", lambda log: log.position + np.outer(log.position[:, 1], joint[3])
        ),
        "free-fingers": lambda: _with_fingers(roaming()),
        "sound": lambda: roaming(seconds=90),
        "zero-off": lambda: spoiled(
            "position", lambda log: log.position + np.radians(10) * joint[1], seconds=90
        ),
        "rezeroed": lambda: _rezeroed(roaming(seconds=90)),
        "effort-unsigned": lambda: spoiled("effort", lambda log: abs(log.effort), seconds=90),
        "dead-band": lambda: spoiled(
            "effort",
            lambda log: np.where(wrist & (abs(log.effort) < 2.5), 0.0, log.effort),
            seconds=90,
        ),
        "announced-in-grams": lambda: spoiled(
            "announcements",
            lambda log: [(time, 1000 * kg) for time, kg in announcing(log, "mass").announcements],
            seconds=90,
            parts=(0.15, 0.25),
        ),
        "announced-often": lambda: spoiled(
            "announcements", lambda _: [(time, -1.0) for time in np.arange(0.5, 89.0)], seconds=90
        ),
    }
    return makers[name]()


def urdf(name: str) -> str:
    """Return the Panda's URDF with a fault, or in another spelling."""
    text = PANDA.urdf.read_text(encoding="utf-8")

    def without(tag: str) -> str:
        robot = ElementTree.fromstring(text)
        for element in robot:
            for child in element.findall(tag):
                element.remove(child)
        return ElementTree.tostring(robot, encoding="unicode")

    heavy = ElementTree.fromstring(text)
    mass = heavy.find("link[@name='panda_link4']/inertial/mass")
    mass.set("value", str(10 * float(mass.get("value"))))
    fingers = without("mimic").replace("panda_joint8", "panda_flange")
    for finger in (1, 2):
        fingers = fingers.replace(f"panda_finger_joint{finger}", f"panda_joint{7 + finger}")
    camera = '<gazebo><sensor:camera name="eye"/></gazebo></robot>'
    return {
        "same-name": text.replace('"panda_link3"', '"panda_joint3"'),
        "blank-first-line": "\n\n" + text,
        "undeclared-prefix": text.replace("</robot>", camera),
        "free-fingers": fingers,
        "heavy-link": ElementTree.tostring(heavy, encoding="unicode"),
        "no-masses": without("inertial"),
    }[name]


def write_rostopic(log: Log, path: Path) -> None:
    """Write a log as `rostopic echo -p /joint_states` prints it."""
    kinds = ("name", "position", "velocity", "effort")
    indices = range(len(log.names))
    header = ["%time", "field.header.seq", "field.header.stamp", "field.header.frame_id"]
    lines = [[*header, *(f"field.{kind}{index}" for kind in kinds for index in indices)]]
    for index, row in enumerate(np.c_[log.position, log.velocity, log.effort]):
        stamp = 1_700_000_000 * 10**9 + round(log.time[index] * 1e9)
        lines.append([stamp + 400_000, index, stamp, "", *log.names, *row])
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


def write_rtde(log: Log, path: Path) -> None:
    """Write a six-joint arm's log as UR's RTDE recorder does: with spaces, and no names."""
    columns = (f"actual_{kind}_{index}" for kind in ("q", "qd", "current") for index in range(6))
    table = np.c_[log.time + 5000, log.position, log.velocity, log.effort]
    np.savetxt(path, table, "%.10g", " ", header=" ".join(["timestamp", *columns]), comments="")


def _first_stop(log: Log, after: float) -> int:
    return np.flatnonzero((abs(log.velocity).max(axis=1) < 0.004) & (log.time > after))[0]


def _braked(log: Log, rng: np.random.Generator, seconds: float = 15) -> Log:
    """Stop for a while in mid-run, held by the brakes, with the drives off."""
    still = _first_stop(log, 25)
    step = log.time[1] - log.time[0]
    shape = (round(seconds / step), len(log.names))
    return replace(
        log,
        time=np.arange(len(log.time) + shape[0]) * step,
        position=np.insert(log.position, still, np.broadcast_to(log.position[still], shape), 0),
        velocity=np.insert(log.velocity, still, rng.normal(0, 0.001, shape), 0),
        effort=np.insert(log.effort, still, rng.normal(0, 0.05, shape), 0),
    )


def _held(log: Log, times: int) -> Log:
    """Read the arm at a fraction of the rate at which the driver publishes."""
    rows = np.arange(len(log.time)) // times * times
    fields = ("position", "velocity", "effort")
    return replace(log, **{field: getattr(log, field)[rows] for field in fields})


def _bunched(log: Log, rng: np.random.Generator) -> Log:
    """Take the stamps on arrival, on a busy computer: late, and then in a burst."""
    count = len(log.time)
    stalls = (rng.random(count) < 0.06) * rng.uniform(0.002, 0.011, count)
    late = log.time + stalls + rng.exponential(0.001, count)
    spacing = 5e-5 * np.arange(count)
    return replace(log, time=np.maximum.accumulate(late - spacing) + spacing)


def _with_fingers(log: Log) -> Log:
    """Add two fingers, numbered like the arm's joints, that report a position and nothing else."""
    opening = np.full((len(log.time), 2), 0.02)
    zeros = np.zeros((len(log.time), 2))
    return replace(
        log,
        names=[*log.names, "panda_joint8", "panda_joint9"],
        position=np.c_[log.position, opening],
        velocity=np.c_[log.velocity, zeros],
        effort=np.c_[log.effort, zeros],
    )


def _rezeroed(log: Log) -> Log:
    """Zero the torque sensors again, in another pose, while the driver is down for 2 s."""
    when = log.time[_first_stop(log, 40)]
    effort = log.effort + np.outer(log.time > when, OFFSET_STEPS)
    return replace(log, effort=effort, stop=(when, 2.0))
