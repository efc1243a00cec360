"""Arms that are part of a larger robot. README.md explains the figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks.scorecard.case import NONE, YES, Case, Figures, Replay, Target, replay
from dense_armor_ros._common.message import ImuReading, Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from simulation.cache import cell_log
from simulation.contact import robots
from simulation.contact.arms import PANDA, UR5, XARM7, Arm
from simulation.contact.cell import Reading


def messages(log: Reading, names: Sequence[str], with_imu: bool = False) -> list[Message]:
    """Turn a log into what a driver sends. Fewer names than the log has joints take its last."""
    own = np.s_[:, -len(names) :]
    rows = zip(
        log.time.tolist(), log.position[own], log.velocity[own], log.effort[own], strict=True
    )
    sent = [Message(time, time, list(names), *arrays) for time, *arrays in rows]
    for index in np.flatnonzero(np.isfinite(log.imu[:, 0]) & with_imu):
        sent[index] = sent[index]._replace(imu=[ImuReading(log.time[index], "", log.imu[index])])
    return sent


def replayed(sent: list[Message], arm: Arm, freeze: float | None = None, **given: object) -> Replay:
    """Replay with the arm's URDF and tip, unless others are given."""
    given = {"urdf": str(arm.urdf), "tip_frame": arm.tip} | given
    return replay(Pipeline(Settings().changed(given)), sent, freeze)


def _contact_figures(result: Replay, pushes: Sequence[float], first_stamp: float) -> Figures:
    starts = np.array([event["start"] for event in result.summary["contact_events"]]) + first_stamp
    in_push = (starts[:, None] > np.array(pushes) - 0.1) & (
        starts[:, None] < np.array(pushes) + 1.3
    )
    return {"found": in_push.any(axis=0).sum(), "false": (~in_push.any(axis=1)).sum()}


def carried(arm: Arm, told_by: str, seed: int) -> Figures:
    """Replay work on a carrier that the learner knows of by its `joints`, an `imu`, or not."""
    log, pushes = cell_log(robots.carried, arm, seed)
    if told_by == "joints":
        sent = messages(log, (*robots.CARRIER, *arm.joints))
        result = replayed(sent, arm, urdf=robots.carrier_urdf(arm))
    else:
        sent = messages(log, arm.joints, told_by == "imu")
        first = log.time.searchsorted(33.0) if told_by == "nothing, from the start" else 0
        result = replayed(sent[first:], arm)
    causes = [finding.cause for finding in result.pipeline.findings()]
    return _contact_figures(result, pushes, log.time[0]) | {
        "ready": result.pipeline.ready,
        "moving_base": "moving_base" in causes,
        "other_findings": len(set(causes) - {"moving_base"}),
    }


def two_arms(side: str, seed: int) -> Figures:
    """Replay one arm of a Baxter, whose right hand is pushed and then given 1 kg."""
    log, pushes = cell_log(robots.two_arms, robots.BAXTER, seed)
    sent = messages(log, robots.BAXTER.joints)
    result = replayed(sent, robots.BAXTER, tip_frame="", joint_prefix=f"{side}_")
    mass = result.column("payload_mass")
    gained = mass[-1] - mass[log.time.searchsorted(pushes[0])]
    figures = _contact_figures(result, pushes, log.time[0]) | {
        "contacts": result.summary["contacts"]
    }
    return figures | {"mass_error": abs(gained - (side == "right"))}


def counterbalance(arm: Arm, seed: int) -> Figures:
    """Compare the frozen error with a gas spring and without."""
    log = cell_log(robots.wide_moves, arm, seed)
    without, sprung = (
        replayed(messages(each, arm.joints), arm, freeze=50.0).summary
        for each in (log, robots.with_gas_spring(log, arm))
    )
    return {"over_no_spring": sprung["rmse"] / without["rmse"], "warnings": len(sprung["warnings"])}


def cases() -> Iterator[Case]:
    """Yield a case for each way of knowing the base, for each arm, and for the counterbalance."""
    for arm in (PANDA, XARM7, UR5):
        case = partial(Case, at_hand=arm.at_hand)
        for told_by in ("joints", "imu"):
            targets = {"found": Target(3, 3), "false": Target(most=1), "ready": YES}
            targets |= {"moving_base": NONE, "other_findings": NONE}
            yield case(f"robots/{arm.name}/{told_by}", partial(carried, arm, told_by), targets)
        targets = {"moving_base": YES, "false": Target(most=3), "other_findings": NONE}
        yield case(f"robots/{arm.name}/unknown", partial(carried, arm, "nothing"), targets)
        measure = partial(carried, arm, "nothing, from the start")
        targets = {"moving_base": YES}
        yield case(f"robots/{arm.name}/unknown-at-start", measure, targets)
        targets = {"over_no_spring": Target(most=1.5), "warnings": NONE}
        yield case(f"robots/{arm.name}/counterbalance", partial(counterbalance, arm), targets)
    for side, targets in (("right", {"found": YES}), ("left", {"contacts": NONE})):
        targets["mass_error"] = Target(most=0.1)
        yield Case(f"robots/baxter/{side}", partial(two_arms, side), targets, robots.BAXTER.at_hand)
