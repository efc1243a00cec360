"""Small inputs, each with its right result, given to `torques` as a user would give them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import mujoco
import numpy as np
from scipy.signal import lfilter

from benchmarks.scorecard.case import NONE, YES, Case, Figures, Target
from benchmarks.scorecard.command import Replayed, Scratch
from dense_armor_ros._common.events import PART_FAULTS
from dense_armor_ros._common.message import imu_columns
from simulation import arms as rigid_arms
from simulation.cache import cell_log, rigid_log
from simulation.contact.arms import PANDA, UR10
from simulation.log import Log
from simulation.rigid import Job
from simulation.short import jobs

_GEARED = rigid_arms.Arm("ur10", "arms/ur10.urdf", "tool0", rigid_arms.UR10.home, 0.03, 3.0)
_JOINTS = PANDA.joints
_FEW = Target(most=1)


def _work(seed: int, arm: rigid_arms.Arm = rigid_arms.PANDA, **job: object) -> Log:
    return rigid_log(Job(arm, seed, 70, roam=True, **job))


def _statics(log: Log) -> list[np.ndarray]:
    """Return for each sample of a Panda: its gravity torque, and its tip's place and Jacobian."""
    model = rigid_arms.chain_model(rigid_arms.PANDA)
    data = mujoco.MjData(model)
    tip = model.body("part").id
    rows = []
    for position in log.position:
        data.qpos[:] = position
        mujoco.mj_forward(model, data)
        jacobian = np.zeros((3, model.nv))
        mujoco.mj_jacBody(model, data, jacobian, None, tip)
        rows.append((data.qfrc_bias.copy(), data.xpos[tip].copy(), jacobian))
    return [np.array(column) for column in zip(*rows, strict=True)]


def _false_contacts(result: Replayed, log: Log) -> int:
    truth = [push[:2] for push in log.pushes] + [(time, time + 0.2) for time, _ in log.changes]
    found = [(each["start"], each["end"] or log.time[-1]) for each in result.events("contact")]
    return sum(not any(start < b + 0.3 and a < end + 0.3 for a, b in truth) for start, end in found)


def _parts(result: Replayed) -> list[float]:
    return [event["part"] for event in result.events("load") if event["part"] > 0.05]


def _weighing(result: Replayed, log: Log) -> Figures:
    """Count the parts that were carried to their end and not weighed; give the worst error."""
    true = [mass for _, mass in log.changes[:-1] if mass]
    found = _parts(result)
    return {
        "unweighed": max(len(true) - len(found), 0),
        "mass_share": max((abs(mass / true[0] - 1) for mass in found), default=1.0),
    }


def slow_collision(seed: int) -> Figures:
    """A geared arm runs slowly into a torque of 17 times its noise."""
    scratch = Scratch()
    log = cell_log(jobs.slow_collision, replace(UR10, noise=2.0), seed)
    result = scratch.replay(scratch.write(log, UR10.joints), "--urdf", UR10.urdf)
    starts = [round(event["start"] - jobs.HIT, 2) for event in result.events("contact")]
    late = [start for start in starts if start >= 0]
    return {"delay_ms": 1e3 * min(late, default=math.inf), "false": len(starts) - len(late)}


def _geared(log: Log, effort: np.ndarray) -> Figures:
    scratch = Scratch()
    result = scratch.replay(scratch.write(log, log.names, effort=effort), "--urdf", _GEARED.urdf)
    return _weighing(result, log) | {"false": _false_contacts(result, log)}


def gear_loss(seed: int) -> Figures:
    """A gear loses 15% of the torque that it carries. The parts weigh 5 kg."""
    log = _work(seed, _GEARED, parts=(5.0, 5.0))
    return _geared(log, log.effort + 0.15 * abs(log.effort) * np.tanh(log.velocity / 0.01))


def current_relaxes(seed: int) -> Figures:
    """Once a joint stands, its gear holds, and its current falls by 30%."""
    log = _work(seed, _GEARED, parts=(5.0, 5.0))
    stands = abs(log.velocity) < 0.005
    return _geared(log, log.effort * (1 - 0.3 * lfilter([0.07], [1, -0.93], stands, 0) * stands))


def play(seed: int) -> Figures:
    """A servo with a 12-bit encoder, a degree of play and no velocity is pushed with 20 N."""
    scratch = Scratch()
    log = _work(seed, push=20.0)
    tick = 2 * np.pi / 4096
    flank = np.tanh(lfilter([0.1], [1, -0.9], log.effort, axis=0) / 0.5)
    position = np.round((log.position - np.radians(0.5) * flank) / tick) * tick
    result = scratch.replay(scratch.write(log, _JOINTS, position=position, velocity=None))
    flagged = np.nan_to_num(result.rows["contact"]) > 0
    missed = [not flagged[log.during([(start, end + 0.2)])].any() for start, end, _ in log.pushes]
    false = _false_contacts(result, log)
    return {"missed_pushes": sum(missed), "false": false, "false_parts": len(_parts(result))}


def set_down(seed: int) -> Figures:
    """A part is put down hard. That is a force on the tool, and not on the elbow."""
    scratch = Scratch()
    log = cell_log(jobs.set_downs, PANDA, seed)
    result = scratch.replay(scratch.write(log, _JOINTS, extra={"part": log.announced}))
    links = [event["link"] for event in result.events("contact") if event["force"] > 20]
    above_wrist = {f"panda_link{number}" for number in range(6)}
    return {"found": len(links), "wrong_links": sum(link in above_wrist for link in links)}


def quick_cell(seed: int) -> Figures:
    """Parts are announced 1.9 s apart. Three grips miss, and two parts are half as heavy."""
    scratch = Scratch()
    log = cell_log(jobs.quick_cell, PANDA, seed)
    counts = scratch.replay(scratch.write(log, _JOINTS, extra={"part": log.announced})).counts
    return {kind: counts[kind] for kind in (*PART_FAULTS, "contact")}


def drop_after_gap(seed: int) -> Figures:
    """A second before an announced part falls, 0.3 s of samples are lost."""
    scratch = Scratch()
    log, _, fall = cell_log(jobs.carry_and_drop, PANDA, seed)
    kept = abs(log.time - fall + 1.15) > 0.15
    result = scratch.replay(scratch.write(log, _JOINTS, kept, {"part": log.announced}))
    return {"dropped": result.counts["dropped"]}


def drop_after_restart(seed: int) -> Figures:
    """The learner starts again from its checkpoint while a part is held. Then the part falls."""
    scratch = Scratch()
    log, pause, _ = cell_log(jobs.carry_and_drop, PANDA, seed)
    saved = scratch.path("arm.npz")
    before = scratch.write(log, _JOINTS, log.time < pause, {"part": log.announced})
    scratch.replay(before, "--save", saved)
    result = scratch.replay(scratch.write(log, _JOINTS, log.time >= pause), "--load", saved)
    return {"dropped": result.counts["dropped"]}


def announced_tenfold(seed: int) -> Figures:
    """A part of 1 kg is announced as 10 kg."""
    scratch = Scratch()
    log, pause, _ = cell_log(jobs.carry_and_drop, PANDA, seed)
    path = scratch.write(log, _JOINTS, log.time < pause, {"part": 10 * log.announced})
    counts = scratch.replay(path).counts
    return {kind: counts[kind] for kind in PART_FAULTS}


def tool_changed_while_off(seed: int) -> Figures:
    """The tool gains 0.6 kg between two runs. The cell then announces sound parts."""
    scratch = Scratch()
    log, off, _ = cell_log(jobs.tool_change, PANDA, seed)
    first, second = scratch.path("first.npz"), scratch.path("second.npz")
    scratch.replay(scratch.write(log, _JOINTS, log.time < off), "--save", first)
    after = scratch.write(log, _JOINTS, log.time > off + 0.5, {"part": log.announced})
    counts = scratch.replay(after, "--load", first, "--save", second).counts
    gain = scratch.exported_mass(second) - scratch.exported_mass(first)
    return {"tool_error": abs(gain - 0.6), "misnamed": sum(counts[kind] for kind in PART_FAULTS)}


def cable(seed: int) -> Figures:
    """From 30 s on, a gripped cable weighs 2 N, and pulls the tool to its socket with 20 N/m."""
    scratch = Scratch()
    log = _work(seed)
    _, tip, jacobian = _statics(log)
    force = (20 * ([0.5, 0, 0] - tip) - [0, 0, 2]) * np.clip(log.time - 30, 0, 1)[:, None]
    effort = log.effort - np.einsum("nij,ni->nj", jacobian, force)
    result = scratch.replay(scratch.write(log, _JOINTS, effort=effort))
    read, true = (np.linalg.norm(each[-1000:], axis=1).mean() for each in (result.forces(), force))
    return {"share_read": read / true, "false_part": max(_parts(result), default=0.0)}


def tapped_elbow(seed: int) -> Figures:
    """The elbow of a bolted arm is tapped, from a cold start."""
    scratch = Scratch()
    counts = scratch.replay(scratch.write(cell_log(jobs.tapped_elbow, PANDA, seed), _JOINTS)).counts
    return {"contact": counts["contact"], "findings": counts["setup"]}


def gravity_free(seed: int) -> Figures:
    """Effort lacks the arm's own weight. With what `check` writes, parts of 0.9 kg are weighed."""
    scratch = Scratch()
    log = _work(seed, parts=(0.9, 0.9))
    effort = log.effort - _statics(log)[0]
    parameters = scratch.path("arm.yaml")
    start = scratch.write(log, _JOINTS, log.time < 30, effort=effort)
    scratch.run("check", start, "--out", parameters)
    result = scratch.replay(scratch.write(log, _JOINTS, effort=effort), "--params", parameters)
    return _weighing(result, log)


def milliamperes(seed: int) -> Figures:
    """Effort is in mA, 400 to the Nm. With what `check` writes, the error is as from Nm."""
    scratch = Scratch()
    log = _work(seed)
    usual = scratch.replay(scratch.write(log, _JOINTS)).summary["rmse"]
    path = scratch.write(log, _JOINTS, effort=np.round(400 * log.effort))
    scratch.run("check", path, "--out", scratch.path("arm.yaml"))
    error = scratch.replay(path, "--params", scratch.path("arm.yaml")).summary["rmse"]
    return {"error": (error or math.inf) / usual}


def idle_joint(seed: int) -> Figures:
    """The first joint stands for 8 s while the others move, and reports exactly zero meanwhile."""
    scratch = Scratch()
    log = cell_log(jobs.idle_first_joint, PANDA, seed)
    effort = log.effort.copy()
    effort[log.time <= 8.3, 0] = 0.0
    summary = scratch.replay(scratch.write(log, _JOINTS, effort=effort)).summary
    return {"joints_left_out": len(_JOINTS) - len(summary["joints"])}


def _with_imu(seed: int, up: float | None, noise: tuple[float, float] = (0, 0)) -> Replayed:
    scratch = Scratch()
    log = cell_log(jobs.carry_and_drop, PANDA, seed).log
    readings = np.repeat(noise, 3) * np.random.default_rng(seed).normal(size=(len(log.time), 6))
    readings[:, 2] += up or 0.0
    columns = dict(zip(imu_columns(), readings.T, strict=True)) if up else {}
    return scratch.replay(scratch.write(log, _JOINTS, log.time < 30, columns))


def noisy_imu(seed: int) -> Figures:
    """A sound IMU with ordinary noise is on a base that stands."""
    noisy, without = _with_imu(seed, 9.81, (0.03, 0.005)).summary, _with_imu(seed, None).summary
    return {
        "mass": abs(noisy["payload_mass"] - without["payload_mass"]),
        "error": noisy["rmse"] / without["rmse"],
    }


def inverted_imu(seed: int) -> Figures:
    """The IMU's z points down. The model is never ready, and the advice names the IMU."""
    result = _with_imu(seed, -9.81, (0.01, 0.001))
    said = [*result.summary["warnings"], *(event["message"] for event in result.events("setup"))]
    was_ready = any(event["ready"] for event in result.events("ready"))
    return {"cause_found": "imu" in " ".join(said).lower(), "was_ready": was_ready}


def column_title(seed: int) -> Figures:
    """The column of announcements is called `part [kg]`."""
    scratch = Scratch()
    log = cell_log(jobs.carry_and_drop, PANDA, seed).log
    result = scratch.replay(scratch.write(log, _JOINTS, extra={"part [kg]": log.announced}))
    return {"dropped": result.counts["dropped"]}


_WEIGHED_BY_GEARS = {"unweighed": NONE, "mass_share": Target(most=0.07), "false": _FEW}
_GROUPS = {
    "forces": {
        slow_collision: {"delay_ms": Target(most=150), "false": NONE},
        gear_loss: _WEIGHED_BY_GEARS,
        current_relaxes: _WEIGHED_BY_GEARS,
        play: {"missed_pushes": _FEW, "false": _FEW, "false_parts": NONE},
        set_down: {"found": Target(1), "wrong_links": NONE},
    },
    "loads": {
        quick_cell: {"missed_grip": Target(3, 3), "wrong_load": Target(2, 2)}
        | {"dropped": NONE, "contact": NONE},
        drop_after_gap: {"dropped": YES},
        drop_after_restart: {"dropped": YES},
        announced_tenfold: {"missed_grip": NONE, "wrong_load": YES, "dropped": NONE},
        tool_changed_while_off: {"tool_error": Target(most=0.1), "misnamed": NONE},
        cable: {"share_read": Target(0.75, 1.25), "false_part": Target(most=0.3)},
        tapped_elbow: {"contact": Target(jobs.TAPS, jobs.TAPS), "findings": NONE},
    },
    "setup": {
        gravity_free: {"unweighed": NONE, "mass_share": Target(most=0.15)},
        milliamperes: {"error": Target(most=1.5)},
        idle_joint: {"joints_left_out": NONE},
        noisy_imu: {"mass": Target(most=0.1), "error": Target(most=1.25)},
        inverted_imu: {"cause_found": YES, "was_ready": NONE},
        column_title: {"dropped": YES},
    },
}


def cases() -> Iterator[Case]:
    """Yield a case for each input."""
    for group, inputs in _GROUPS.items():
        for measure, targets in inputs.items():
            at_hand = UR10.at_hand or measure not in (slow_collision, gear_loss, current_relaxes)
            yield Case(f"inputs/{group}/{measure.__name__}", measure, targets, at_hand)
