"""Logs of robosuite's arms under its own controller, beside the textbook baseline."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from benchmarks.scorecard.case import NONE, Case, Figures, Target, rms_length, spans
from benchmarks.scorecard.command import Replayed, Scratch
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.tool import carrier
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._tools.observer import JointLog, external_torques, tip_forces
from simulation.datasets import column, cut, write_aloha, write_lerobot

WARM_UP = 22.0  # s of free motion with which most logs start, and on which the baseline is fitted
LOW_RATES = (15, 30, 50)  # Hz, at which most data sets are recorded
_COLD_WARM_UP = 20.0  # s, the same for a log that starts with the policy's steps
_VELOCITY_NOISE = 0.002  # rad/s, that `+noise` in a name adds
_RATE = 100.0  # Hz, of all logs
_EPISODE = 8.0  # s
_SLACK = 0.1  # N that are added to the baseline's error

_QUIET = {"false_contacts": Target(most=1), "false_warnings": NONE}
_BESIDE = _QUIET | {"over_baseline": Target(most=1.25), "loads": NONE}
_FORCES = _BESIDE | {"outside_2_sigma": Target(most=0.1)}
_GUIDE = _FORCES | {"gain_lost": Target(most=0.1)}
_ANNOTATED = {key: _FORCES[key] for key in ("over_baseline", "outside_2_sigma")}
_POLICY = _FORCES | {"missed_pushes": NONE}
_TARGETS = {
    "policy-Panda": _POLICY | {"wrong_links": Target(most=0.25)},
    "policy+noise-Panda": _POLICY,
    "policycold-IIWA": _BESIDE,
    "hose-IIWA": _FORCES,
    "guide-Panda": _GUIDE,
    "guide-UR5e": _GUIDE,
    "door-Panda": _FORCES | {"never_ready": NONE},
    "balancer-Panda": _FORCES,
    "polishlight-Panda": _QUIET | {"loads": NONE, "contacts": Target(most=3)},
    "pick-Panda": _QUIET | {"unweighed": Target(most=1), "never_ready": NONE},
    "tend-Kinova3": _QUIET
    | {"unweighed": NONE, "late_weighing": Target(most=3), "missed_pushes": NONE},
    "toolchange-UR5e": _QUIET | {"tool_error": Target(most=0.2)},
    "startpressed-Panda": {"loads": NONE, "last_newtons": Target(most=0.8)},
}


def folder() -> Path:
    """Return where the logs are: in OUTSIDE_LOGS, or else beside the recordings."""
    beside = Path(os.environ.get("RECORDINGS", ""), "..", "outside", "logs")
    return Path(os.environ.get("OUTSIDE_LOGS", beside))


class OutsideLog(SimpleNamespace):
    """A log's arrays, its `urdf`, its `robot`, and the true `force` in the tip's axes."""

    @classmethod
    def read(cls, name: str, rate: float = _RATE) -> OutsideLog:
        """Read a log. At a lower rate, each frame is the nearest sample, as in a recorder."""
        arrays = dict(np.load(folder() / f"{name.replace('+noise', '')}.npz"))
        log = cls(joints=arrays.pop("joints").tolist(), name=name)
        if "+noise" in name:
            noise = np.random.default_rng(0).normal(size=arrays["velocity"].shape)
            arrays["velocity"] = arrays["velocity"] + _VELOCITY_NOISE * noise
        taken = np.arange(0, len(arrays["time"]) - 0.5, _RATE / rate).round().astype(int)
        for key, values in arrays.items():
            setattr(log, key, values[taken].astype(float if values.ndim == 2 else values.dtype))
        log.time = np.arange(len(taken)) / rate
        log.urdf = folder() / f"{name.split('-')[1]}.urdf"
        log.robot = robot = Robot(Urdf(log.urdf), log.joints, tip_frame="tcp")
        to_tip = [
            robot.tip_jacobian(q)[3:] @ np.linalg.pinv(robot.tip_jacobian(q, base_axes=True)[3:])
            for q in log.position
        ]
        log.force = np.einsum("nij,nj->ni", to_tip, log.force)
        return log

    @property
    def scored(self) -> np.ndarray:
        """Which samples count: those after the warm-up, unless a force acts above the tool."""
        at_tool = np.char.startswith(self.link, "gripper")
        return (self.time > WARM_UP) & (at_tool | (np.linalg.norm(self.force, axis=1) < 1))

    def baseline(self) -> np.ndarray:
        """Return the baseline's force on the tip."""
        joints = JointLog(self.time, self.position, self.velocity, self.effort)
        warm_up = _COLD_WARM_UP if "cold" in self.name else WARM_UP
        return tip_forces(self.robot, self.position, external_torques(self.robot, joints, warm_up))


def force_figures(log: OutsideLog, force: np.ndarray, stddev: np.ndarray) -> Figures:
    """Compare a force on the tip with the truth, and with the baseline."""
    baseline = log.baseline()
    error = force - log.force
    newtons, theirs = (rms_length(each[log.scored]) for each in (error, baseline - log.force))
    figures = {
        "newtons": newtons,
        "baseline_newtons": theirs,
        "over_baseline": newtons / (theirs + _SLACK),
        "outside_2_sigma": np.mean(abs(error[log.scored]) > 2 * stddev[log.scored]),
        "last_newtons": rms_length(error[log.phase == "after"]),
    }
    if (last := log.phase == "job2").any():  # the share of the hand's force that is read
        ours, other = (np.vdot(each[last], log.force[last]) for each in (force, baseline))
        figures["gain_lost"] = 1 - ours / min(other, np.vdot(log.force[last], log.force[last]))
    return figures


def _contact_figures(log: OutsideLog, result: Replayed) -> Figures:
    time = log.time
    size = np.linalg.norm(log.force, axis=1)
    model = log.robot.model
    contacts = result.events("contact")

    def is_false(event: dict) -> bool:
        near = (time > event["start"] - 0.5) & (time < (event["end"] or time[-1]) + 0.5)
        return size[near].max() < 1 and not event.get("explained_by")

    def number(link: str) -> int:
        return model.nv if link.startswith("gripper") else carrier(model, model.getFrameId(link))

    pushed = (size > 5) & np.isin(log.phase, ("pushed", "wait"))
    pushes = [first for first, last in spans(pushed) if time[last] - time[first] > 0.5]
    links_off = []
    for first in pushes:
        found = [each for each in contacts if -0.05 < each["start"] - time[first] < 0.5]
        links_off += [abs(number(each["link"]) - number(log.link[first + 5])) for each in found[:1]]
    return {
        "contacts": len(contacts),
        "false_contacts": sum(map(is_false, contacts)),
        "missed_pushes": len(pushes) - len(links_off),
        "wrong_links": np.mean(np.greater(links_off or [0], 1)),
    }


def _load_figures(log: OutsideLog, result: Replayed) -> Figures:
    time = log.time
    loads = result.events("load")
    delays = []
    for first, last in spans(log.kg > 0.1):
        during = (each for each in loads if time[first] - 1 < each["start"] < time[last])
        right = (each["start"] for each in during if abs(each["part"] - log.kg[last]) < 0.1)
        delays += [next(right, math.inf) - time[first]] * bool(time[last] - time[first] > 1)
    phases = [name for name in ("before", "heavy", "light", "first") if name in log.phase]
    ends = [spans(log.phase == name)[-1][1] for name in phases]
    tool = (result.rows["payload_mass"] - log.kg)[ends]
    return {
        "loads": len(loads),
        "unweighed": delays.count(math.inf),
        "late_weighing": max(delays, default=0.0),
        "tool_error": max(abs(tool - tool[:1]), default=0.0),
    }


def figures(name: str) -> Figures:
    """Replay a log with default settings. Return the force's error, and all that has a target."""
    log = OutsideLog.read(name)
    scratch = Scratch()
    result = scratch.replay(scratch.write(log, log.joints), "--urdf", log.urdf)
    every = {
        **force_figures(log, result.forces(), result.forces("_stddev")),
        **_contact_figures(log, result),
        **_load_figures(log, result),
        "false_warnings": len(result.events("wear", "setup")),
        "never_ready": not any(event["ready"] for event in result.events("ready")),
    }
    has_force_error = not log.kg.any() and name != "startpressed-Panda"
    shown = ["newtons", "baseline_newtons"] * has_force_error + list(_TARGETS[name])
    return {key: every[key] for key in shown}


def annotated(name: str, rate: float = _RATE, version: str = "v3.0") -> Figures:
    """Cut a log into episodes, as LeRobot of that version or as ALOHA, and annotate those."""
    log = OutsideLog.read(name, rate)
    episodes = cut(log.position, log.velocity, log.effort, round(_EPISODE * rate))
    scratch = Scratch()
    data, out = scratch.path("data"), scratch.path("out")
    if version == "aloha":
        write_aloha(data, episodes)
    else:
        write_lerobot(data, episodes, rate, version)
    scratch.run("annotate", data, "--out", out, "--urdf", log.urdf, "--rate", rate, "--jobs", 1)
    force, stddev = (column(out, f"external_wrench{key}")[:, :3] for key in ("", "_stddev"))
    every = force_figures(log, force, stddev)
    return {key: every[key] for key in ("newtons", "baseline_newtons", *_ANNOTATED)}


def cases() -> Iterator[Case]:
    """Yield a case for each log."""
    for name, targets in _TARGETS.items():
        at_hand = (folder() / f"{name.replace('+noise', '')}.npz").exists()
        yield Case(f"outside/{name}", partial(figures, name), targets, at_hand, seeded=False)
        if "over_baseline" in targets and "cold" not in name:
            version = "aloha" if name.endswith("Panda") else "v3.0"
            measure = partial(annotated, name, version=version)
            yield Case(f"annotated/{name}", measure, _ANNOTATED, at_hand, seeded=False)
        for rate in LOW_RATES * (name in ("policy-Panda", "guide-Panda")):
            measure = partial(annotated, name, rate)
            yield Case(f"annotated/{name}-{rate}hz", measure, _ANNOTATED, at_hand, seeded=False)
