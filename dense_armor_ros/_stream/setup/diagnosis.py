"""Choose among the explanations of a survey, and give only advice that has been tried.

The explanations are taken from the plainest up. One takes the place of the best so far only if it
has much more evidence, and also a clearly lower error on motion that it was not fitted on.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.findings import IMU_MISSES_MOTION, MOVING_BASE, WHOLE_ROBOT, Finding
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.setup.corrections import Hypothesis, SurveyedArm, as_given, corrected
from dense_armor_ros._stream.setup.fit import Fit, calm_rms
from dense_armor_ros._stream.setup.imu import FROZEN_IMU
from dense_armor_ros._stream.setup.moving_base import base_moves
from dense_armor_ros._stream.setup.windows import Windows

LEAST_MOTION = 4.0  # s
_LEAST_RANGE = 0.2  # rad, or that share of a shorter travel
_FEWEST_JOINTS = 3  # that move, for gravity to be told from a joint's own faults
_ODDS = 30.0  # natural logarithm of the evidence that a finding needs
_FURTHER_ODDS = 10.0  # the same, over a plainer finding
_TIE = 5.0  # the same, within which two causes cannot be told apart
_HELD_OUT = (1 / 3, 2 / 3)  # of the motion, in two trials
_CLEARLY = 0.8  # of the error there, that a correction must leave at the most
_GROSSLY = 0.33  # the same, of the error of the URDF alone
_LARGE_ERROR = 0.05  # of the effort: a smaller misfit still leaves a model that predicts well
_MISFIT = 0.4  # of `Fit.unexplained`
_LEFT_BY_FORCE = 0.6  # of what it would leave by chance: a force on the tool is then the cause


class Diagnosis(NamedTuple):
    """The findings, and whether the motion was enough to show a fault if there is one."""

    findings: list[Finding]
    conclusive: bool


def diagnose(arm: SurveyedArm) -> Diagnosis:
    """Return what the motion shows. docs/check.md lists the causes."""
    robot = Robot(Urdf(arm.urdf), arm.joints, arm.gravity, arm.tip_frame)
    if (seconds := sum(rows[-1, 0] - rows[0, 0] for rows in arm.moves)) < LEAST_MOTION:
        return Diagnosis([_motion(f"{seconds:.1f} s in all")], conclusive=False)
    data = Windows(robot, arm.moves)
    moved = np.ptp(data.position, axis=0) > _LEAST_RANGE * np.minimum(robot.upper - robot.lower, 1)
    enough = bool(moved.sum() >= min(_FEWEST_JOINTS, robot.size))
    findings = _best(arm, data) if enough and not robot.urdf.massless else []
    if not moved.all():
        findings = [*findings, _motion(f"on {arm.named(~moved)}")]
    return Diagnosis(findings, conclusive=enough)


def _motion(where: str) -> Finding:
    fix = "record half a minute in which every joint moves, both ways"
    return Finding("motion", f"too little motion to check the set-up by, {where}: {fix}")


def _best(arm: SurveyedArm, data: Windows) -> list[Finding]:
    """Return the findings of the best explanation, or else what it leaves unexplained."""
    best = min(as_given(arm, data), key=lambda each: each.fit.cost)
    others = sorted(corrected(arm, data), key=lambda each: (each.rank, each.fit.cost))
    is_better = _tester(arm, data)
    for other in others:
        odds = _FURTHER_ODDS if best.findings else _ODDS
        if other.fit.cost < best.fit.cost - odds and is_better(other, best):
            best = other
    if base_moves(data, best.fit.residual):
        if not arm.has_imu:
            return [MOVING_BASE]
        return [IMU_MISSES_MOTION if np.ptp(data.base, axis=0).max() > 1e-9 else FROZEN_IMU]
    if best.causes != ["effort_sign"] and _is_misfit(data, best.fit):
        return [_misfit(arm, data, best.fit)]
    rivals = [
        other
        for other in others
        if other.causes != best.causes and abs(other.fit.cost - best.fit.cost) < _TIE
        if other.rank <= best.rank
    ]
    if not (best.findings and rivals):
        return best.findings
    cause = " and ".join(finding.message.partition(": ")[0] for finding in rivals[0].findings)
    doubt = f". The data cannot tell this from another cause ({cause}), but wider motion can"
    *first, last = best.findings
    return [*first, last._replace(message=last.message + doubt)]


def _tester(arm: SurveyedArm, data: Windows) -> Callable[[Hypothesis, Hypothesis], bool]:
    """Return what compares two explanations on the end of the motion, if fitted on the rest.

    A fit can undo a gross fault with absurd masses. Then it is the URDF's own error that must fall.
    """

    @functools.cache
    def refitted(share: float) -> list[Hypothesis]:
        split = data.with_held_out(np.linspace(1.0, 0.0, len(data.time)) < share)
        return [*as_given(arm, split), *corrected(arm, split)]

    def errors(tried: Hypothesis, share: float) -> tuple[float, float]:
        alike = (each for each in refitted(share) if each.causes == tried.causes)
        fits = (each.fit for each in alike if each.rank is tried.rank)
        return min(((each.test_error, each.urdf_error) for each in fits), default=(1e30, 1e30))

    def is_better(tried: Hypothesis, other: Hypothesis) -> bool:
        ours, theirs = ([errors(each, share) for share in _HELD_OUT] for each in (tried, other))
        of_fit, of_urdf = np.exp(np.log(np.divide(ours, theirs) + 1e-30).mean(axis=0))
        return bool(of_fit < _CLEARLY or (of_fit < 1 / _CLEARLY and of_urdf < _GROSSLY))

    return is_better


def _is_misfit(data: Windows, fit: Fit) -> bool:
    """Tell whether much is unexplained that is no force on the tool, such as a guiding hand's."""
    if fit.unexplained.max() <= _MISFIT or fit.error <= _LARGE_ERROR:
        return False
    robot = data.robot
    effects = data.per_newton[0][2 * robot.tip_link + 1] / robot.nominal_error[:, None]
    residual = fit.residual / robot.nominal_error
    left = residual - (effects @ np.linalg.pinv(effects) @ residual[..., None])[..., 0]
    after, before = (np.linalg.norm(calm_rms(each, data.sliding)) for each in (left, residual))
    free = 1.0 - effects.shape[2] / robot.size  # the share of the joints that a force cannot fit
    return bool(free < 0.5 or after > _LEFT_BY_FORCE * free**0.5 * before)


def _misfit(arm: SurveyedArm, data: Windows, fit: Fit) -> Finding:
    where = arm.named(fit.unexplained > 0.7 * fit.unexplained.max())
    text = (
        f"effort fits no model of this URDF, with any gravity or scale: {fit.error:.0%} of it is "
        f"unexplained, worst of all on {where}. Check that the URDF is this arm's, and each "
        "joint's zero, direction and coupling"
    )
    text += ", and the IMU's axes and units" * arm.has_imu + WHOLE_ROBOT * (not data.robot.is_chain)
    return Finding("misfit", text, is_learned=arm.predicts_well)
