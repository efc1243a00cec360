"""Compare the hypotheses about a set-up by their evidence, and name the best."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.findings import MOVING_BASE, WHOLE_ROBOT, Finding, among
from dense_armor_ros._robot.model import GRAVITY, Robot
from dense_armor_ros._robot.tool import carrier, moving_links
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.setup.fit import Fit, G, bears, fit
from dense_armor_ros._stream.setup.moving_base import base_moves
from dense_armor_ros._stream.setup.swap import likeliest_swap
from dense_armor_ros._stream.setup.windows import Flags, Windows, rms
from dense_armor_ros._stream.setup.zero import likeliest_zero

LEAST_MOTION = 4.0  # s
_LEAST_RANGE = 0.2  # rad, or that share of a shorter travel
_FEWEST_JOINTS = 3  # that move, for gravity to be told from a joint's own faults
_ODDS = 30.0  # natural logarithm of the evidence that each finding needs
_TIE = 5.0  # the same, within which two causes cannot be told apart
_TILT = np.radians(4.0)  # the least that is reported
_ON_AXIS = np.radians(1.5)  # a smaller share of gravity along an axis is rounded away
_GAIN = 1.25  # factor by which a torque constant may be off
_KNOWN, _ROUGH = 0.08, 0.3  # of a gain, as standard deviations
_MASS = 3.0  # factor by which a link's mass may be off
_BETTER = 0.7  # of the error, that a joint's zero must leave at the most for it to matter
_NO_WORSE = 1.25  # times the error with no finding, beyond which a finding explains nothing
_LARGE_ERROR = 0.05  # of the effort: a smaller misfit still leaves a model that predicts well
_BOTH_SIGNS = 0.8  # the mean of a torque's sign, under which it takes both
_MISFIT = 0.4  # of `Fit.unexplained`


class SurveyedArm(NamedTuple):
    """A survey and the set-up under which it was made, as plain data for another process.

    Attributes:
        joints, names: The model's joints, as the URDF and as the messages name them.
        scales: The `effort_scale` in force, by joint, in that parameter's order.
        both_signs: Whether each joint's effort has had both signs, in any sample at all.
    """

    urdf: str
    joints: Sequence[str]
    names: Sequence[str]
    gravity: Sequence[float]
    tip_frame: str
    scales: Mapping[str, float]
    moves: Sequence[Vector]
    both_signs: Flags


class Diagnosis(NamedTuple):
    """The findings, and whether the motion was enough to show a fault if there is one."""

    findings: list[Finding]
    conclusive: bool


class _Hypothesis(NamedTuple):
    fit: Fit
    findings: list[Finding]

    @property
    def cost(self) -> float:
        return self.fit.cost + _ODDS * len(self.findings)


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
        findings = [*findings, _motion(f"on {_named(arm, ~moved)}")]
    return Diagnosis(findings, conclusive=enough)


def _motion(where: str) -> Finding:
    fix = "record half a minute in which every joint moves, both ways"
    return Finding("motion", f"too little motion to check the set-up by, {where}: {fix}")


def _best(arm: SurveyedArm, data: Windows) -> list[Finding]:
    """Return the findings of the likeliest hypothesis, if that explains the effort."""
    hypotheses = sorted(_hypotheses(arm, data), key=lambda hypothesis: hypothesis.cost)
    least_error = min(each.fit.error for each in hypotheses if not each.findings)
    best, *others = (
        each for each in hypotheses if not each.findings or each.fit.error < _NO_WORSE * least_error
    )
    if base_moves(data, best.fit.residual):
        return [MOVING_BASE]
    worst = best.fit.unexplained.max()
    causes = _causes(best)
    if worst > _MISFIT and best.fit.error > _LARGE_ERROR and causes != ["effort_sign"]:
        where = _named(arm, best.fit.unexplained > 0.7 * worst)
        text = (
            f"effort fits no model of this URDF, with any gravity or scale, worst of all on "
            f"{where}: check that the URDF is this arm's, and each joint's zero, direction and "
            "coupling"
        )
        if not data.robot.is_chain:
            text += WHOLE_ROBOT
        return [Finding("misfit", text)]
    rivals = [
        other
        for other in others
        if _causes(other) not in ([], causes) and other.cost < best.cost + _TIE
    ]
    if not (best.findings and rivals):
        return best.findings
    other = " and ".join(finding.message.partition(": ")[0] for finding in rivals[0].findings)
    doubt = f". The data cannot tell this from another cause ({other}), but wider motion can"
    *first, last = best.findings
    return [*first, last._replace(message=last.message + doubt)]


def _causes(hypothesis: _Hypothesis) -> list[str]:
    return [finding.cause for finding in hypothesis.findings]


def _hypotheses(arm: SurveyedArm, data: Windows) -> Iterator[_Hypothesis]:
    """Fit the set-up as it is, and then with each fault mended."""
    given = np.array(arm.gravity, float)
    ones = np.ones(data.robot.size)
    sound = [fit(data, given, ones, tool_changes=changes) for changes in (False, True)]
    sound.append(fit(data, given, ones, counterbalance=True))
    yield from (_Hypothesis(each, []) for each in sound)
    yield from _lost_sign(arm, data)
    if pair := likeliest_swap(data):
        order = np.arange(data.robot.size)
        order[list(pair)] = pair[::-1]
        swapped = fit(data.with_effort(data.effort[:, order]), given, ones)
        yield _Hypothesis(swapped, [_swapped(*(arm.names[joint] for joint in pair))])

    joint, angle, turned = likeliest_zero(data)
    if abs(angle) > _TILT and turned.error < _BETTER * min(each.error for each in sound):
        yield _Hypothesis(turned, [_zero(arm.names[joint], angle)])

    gravity, tilted = _gravity(given, fit(data, given, ones, free_gravity=True))
    if tilted:
        yield _Hypothesis(fit(data, gravity, ones), tilted)

    gain, scaled = _gain(arm, data, given, _first_gain(data, given))
    if scaled:
        yield _Hypothesis(fit(data, given, gain), scaled)

    start = abs(_first_gain(data, np.array(GRAVITY))) * np.where(data.negative_friction(), -1, 1)
    gravity, tilted = _gravity(given, fit(data, given, start, free_gravity=True))
    if tilted:
        start = abs(_first_gain(data, gravity)) * np.sign(start)
        gravity, tilted = _gravity(given, fit(data, gravity, start, True, True))
        gain, scaled = _gain(arm, data, gravity, start)
        if tilted and scaled:
            yield _Hypothesis(fit(data, gravity, gain), tilted + scaled)

    tip = data.robot.tip_link
    for link in range(data.robot.size):
        factor = fit(data, given, ones, free_link=(link, 1.0), iterations=2).mass
        if -0.1 < factor < 1 / _MASS or (factor > _MASS and link != tip):  # there, it is a load
            found = fit(data, given, ones, free_link=(link, factor))
            yield _Hypothesis(found, [_mass(data.robot, link, found.mass)])


def _lost_sign(arm: SurveyedArm, data: Windows) -> Iterator[_Hypothesis]:
    """Give the efforts that are never negative the sign that they should have, if any needs it."""
    given = np.array(arm.gravity, float)
    reported = np.sign([arm.scales[j] for j in arm.joints])
    expected = np.sign(_rough_torque(data, given))
    unsigned = (
        (data.effort * reported >= 0.0).all(axis=0) & data.effort.any(axis=0) & ~arm.both_signs
    )
    if (unsigned & (abs(expected.mean(axis=0)) < _BOTH_SIGNS)).any():
        signed = data.with_effort(np.where(unsigned, abs(data.effort) * expected, data.effort))
        lost = unsigned & (expected * reported < 0.0).any(axis=0)
        text = (
            f"effort is never negative on {_named(arm, lost)}, so it has lost its sign: "
            "have the driver report signed torque or current"
        )
        for gain in (np.ones(len(lost)), _first_gain(signed, given)):
            yield _Hypothesis(fit(signed, given, gain), [Finding("effort_sign", text)])


def _swapped(first: str, second: str) -> Finding:
    return Finding(
        "swapped",
        f"the efforts of {first} and {second} have changed places: "
        "have the driver give each effort in the place of its joint's name",
    )


def _zero(name: str, angle: float) -> Finding:
    return Finding(
        "zero",
        f"the zero of {name} is off, by {-np.degrees(angle):+.1f} degrees: "
        f"calibrate it, or have the driver add {angle:+.3f} rad to its position",
    )


def _rough_torque(data: Windows, gravity: Vector) -> Vector:
    """Return the URDF's torque with a little friction."""
    return data.torque(gravity) + 2 * data.robot.nominal_error * np.sign(data.velocity)


def _first_gain(data: Windows, gravity: Vector) -> Vector:
    """Guess the gains."""
    torque = _rough_torque(data, gravity)
    sign = np.where(np.sum(torque * data.effort, axis=0) < 0, -1.0, 1.0)
    size = rms(data.effort) / (rms(torque) + 1e-9) + 1e-9
    bearing = bears(data.robot, data.torque(gravity))
    return sign * np.where(bearing, size, np.median(size[bearing]) if bearing.any() else 1.0)


def _gravity(given: Vector, free: Fit) -> tuple[Vector, list[Finding]]:
    """Round a fitted gravity to the Earth's or to none, and say how it differs from the given."""
    size = np.linalg.norm(free.gravity)
    found = np.where(abs(free.gravity) > _ON_AXIS * size, free.gravity, 0.0) * (size > G / 3)
    found = np.round(G * found / (np.linalg.norm(found) or 1.0), 2) + 0.0
    if np.linalg.norm(found - given) < G * _TILT:
        return given, []
    if not found.any():
        text = "effort looks gravity-free"
    elif not given.any():
        text = "effort includes gravity, which is set to zero"
    else:
        angle = np.degrees(np.arctan2(np.linalg.norm(np.cross(found, given)), found @ given))
        text = f"gravity is {angle:.0f} degrees off, as on a tilted base, a wall or a ceiling"
        if angle < np.degrees(_TILT):
            text = f"gravity is set to {np.linalg.norm(given):.3g} m/s², but looks like 9.81"
    fix = {"gravity": found.tolist()}
    return found, [Finding("gravity", f"{text}: set gravity to {found.tolist()}", fix)]


def _gain(
    arm: SurveyedArm, data: Windows, gravity: Vector, start: Vector
) -> tuple[Vector, list[Finding]]:
    """Fit the gains, keep what differs from 1 beyond doubt, and say so.

    A joint that bears little shows its sign, by its friction, but not its scale. For the fit it
    takes the usual scale of those that are off, unless some joint is clearly not like them. Such a
    guess is not offered as a parameter.
    """
    free = fit(data, gravity, start, free_gain=True)
    size = abs(free.gain)
    margin = 3 * free.gain_stddev
    known, rough = (free.gain_stddev < share * size for share in (_KNOWN, _ROUGH))
    off = (size + margin < 1 / _GAIN) | (size - margin > _GAIN)
    gain = np.ones(len(size))
    if (off & rough).any():
        usual = np.median(size[off & rough])
        nearer = abs(size - 1) < abs(size - usual) - 0.5 * margin
        gain = np.where(off | ~nearer.any(), np.where(rough, size, usual), 1.0)
    gain *= np.where(np.where(rough, free.gain < 0, data.negative_friction()), -1.0, 1.0)
    if (gain == 1.0).all():
        return gain, []

    guessed = (abs(gain) != 1) & ~known
    scales = dict(arm.scales)
    for joint, factor in zip(arm.joints, np.where(guessed, np.sign(gain), gain), strict=True):
        scales[joint] = float(f"{scales[joint] / factor:.3g}")
    values = list(scales.values())
    values = values[:1] if len(set(values)) == 1 else values
    faults = {"negated": gain < 0, "scaled like motor current": abs(gain) != 1}
    said = [f"{fault} on {_named(arm, where)}" for fault, where in faults.items() if where.any()]
    text = f"effort looks {', and '.join(said)}: set effort_scale to {values}"
    if not guessed.any():
        return gain, [Finding("effort_scale", text, {"effort_scale": values})]
    remark = (
        f"The data cannot tell the scale of {_named(arm, guessed)}, so its size is left as it "
        "was: take it from the data sheet"
    )
    return gain, [Finding("effort_scale", f"{text}. {remark}", {"effort_scale": values}, remark)]


def _mass(robot: Robot, link: int, factor: float) -> Finding:
    frames = moving_links(robot.model)
    name = next(name for name, frame in frames.items() if carrier(robot.model, frame) == link + 1)
    mass = robot.masses[link]
    return Finding(
        "urdf",
        f"{name} has {mass:.3g} kg in the URDF, with what is fixed to it, but the data suggests "
        f"{max(factor, 0.0) * mass:.1f} kg: correct its <inertial>",
    )


def _named(arm: SurveyedArm, chosen: Flags) -> str:
    return among(list(itertools.compress(arm.names, chosen)), arm.names)
