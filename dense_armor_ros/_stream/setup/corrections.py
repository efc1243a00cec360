"""The set-up as it is, and with each fault that it may have corrected."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Flags, Vector
from dense_armor_ros._common.findings import Finding, among
from dense_armor_ros._robot.model import GRAVITY, Robot
from dense_armor_ros._robot.tool import carrier, moving_links
from dense_armor_ros._stream.setup.fit import Fit, G, bears, fit, likeliest_cable
from dense_armor_ros._stream.setup.imu import likeliest_imu_fault, tilted_imu
from dense_armor_ros._stream.setup.swap import likeliest_swap
from dense_armor_ros._stream.setup.windows import Windows, rms
from dense_armor_ros._stream.setup.zero import likeliest_zero

_TILT = np.radians(4.0)  # the least that is reported
_ON_AXIS = np.radians(1.5)  # a smaller share of gravity along an axis is rounded away
_GAIN = 1.25  # factor by which a torque constant may be off
_KNOWN, _ROUGH = 0.08, 0.3  # of a gain, as standard deviations
_MASS = 3.0  # factor by which a link's mass may be off
_BOTH_SIGNS = 0.8  # the mean of a torque's sign, under which it takes both


class SurveyedArm(NamedTuple):
    """A survey and the set-up under which it was made, as plain data for another process.

    Attributes:
        joints, names: The model's joints, as the URDF and as the messages name them.
        scales: The `effort_scale` in force, by joint, in that parameter's order.
        both_signs: Whether each joint's effort has had both signs, in any sample at all.
        predicts_well: Whether the learner does, whatever is wrong.
    """

    urdf: str
    joints: Sequence[str]
    names: Sequence[str]
    gravity: Sequence[float]
    tip_frame: str
    scales: Mapping[str, float]
    moves: Sequence[Vector]
    both_signs: Flags
    has_imu: bool = False
    predicts_well: bool = False

    def named(self, chosen: Flags) -> str:
        """Name some of the joints."""
        return among(list(itertools.compress(self.names, chosen)), self.names)


class Rank(enum.IntEnum):
    """How far-fetched an explanation is. It has to beat all that are plainer."""

    AS_GIVEN, ONE_SIGN, ONE_SCALE, ONE_FAULT, TWO_FAULTS = range(5)


class Hypothesis(NamedTuple):
    """A fit, and what it says is wrong."""

    fit: Fit
    findings: list[Finding]
    rank: Rank = Rank.ONE_FAULT

    @property
    def causes(self) -> list[str]:
        """Those of its findings."""
        return [finding.cause for finding in self.findings]


def as_given(arm: SurveyedArm, data: Windows) -> Iterator[Hypothesis]:
    """Fit the set-up as it is: plain, with tool changes, with a counterbalance, or with a cable."""
    given = np.array(arm.gravity, float)
    ones = np.ones(data.robot.size)
    plain = fit(data, given, ones)
    yield Hypothesis(plain, [], Rank.AS_GIVEN)
    cable = likeliest_cable(data, plain.residual * ~data.held_out[:, None])
    yield Hypothesis(fit(data, given, ones, tool_changes=True), [], Rank.AS_GIVEN)
    yield Hypothesis(fit(data, given, ones, counterbalance=True), [], Rank.AS_GIVEN)
    yield Hypothesis(fit(data, given, ones, cable=cable), [], Rank.AS_GIVEN)


def corrected(arm: SurveyedArm, data: Windows) -> Iterator[Hypothesis]:
    """Fit it with each fault corrected."""
    given = np.array(arm.gravity, float)
    ones = np.ones(data.robot.size)
    yield from _one_gain(arm, data)
    yield from _lost_sign(arm, data)
    if pair := likeliest_swap(data):
        order = np.arange(data.robot.size)
        order[list(pair)] = pair[::-1]
        swapped = fit(data.with_effort(data.effort[:, order]), given, ones)
        yield Hypothesis(swapped, [_swapped(*(arm.names[joint] for joint in pair))])
    if arm.has_imu:
        with_sound_imu, finding = likeliest_imu_fault(data)
        yield Hypothesis(fit(with_sound_imu, given, ones), [finding], Rank.ONE_SCALE)
    if zero := likeliest_zero(data, _TILT):
        joint, angle, turned = zero
        yield Hypothesis(turned, [_zero(arm.names[joint], angle)])

    gravity, tilted = _gravity(arm, fit(data, given, ones, free_gravity=True))
    if tilted:
        yield Hypothesis(fit(data, gravity, ones), tilted)

    gain, scaled = _gain(arm, data, given, _first_gain(data, given))
    if scaled:
        yield Hypothesis(fit(data, given, gain), scaled)

    start = abs(_first_gain(data, np.array(GRAVITY))) * np.where(data.negative_friction(), -1, 1)
    gravity, tilted = _gravity(arm, fit(data, given, start, free_gravity=True))
    if tilted:
        start = abs(_first_gain(data, gravity)) * np.sign(start)
        gravity, tilted = _gravity(arm, fit(data, gravity, start, True, True))
        gain, scaled = _gain(arm, data, gravity, start)
        if tilted and scaled:
            yield Hypothesis(fit(data, gravity, gain), tilted + scaled, Rank.TWO_FAULTS)

    tip = data.robot.tip_link
    for link in range(data.robot.size):
        factor = fit(data, given, ones, free_link=(link, 1.0), iterations=2).mass
        if -0.1 < factor < 1 / _MASS or (factor > _MASS and link != tip):  # there, it is a load
            found = fit(data, given, ones, free_link=(link, factor))
            yield Hypothesis(found, [_mass(data.robot, link, found.mass)])


def _one_gain(arm: SurveyedArm, data: Windows) -> Iterator[Hypothesis]:
    """Give all joints the other sign, or one scale."""
    given = np.array(arm.gravity, float)
    ones = np.ones(data.robot.size)
    torque = _rough_torque(data, given)
    sign = np.sign(np.vdot(torque, data.effort)) or 1.0
    if sign < 0.0:
        yield Hypothesis(fit(data, given, -ones), [_scale(arm, -ones)], Rank.ONE_SIGN)
    size = np.linalg.norm(data.effort) / np.linalg.norm(torque) + 1e-9
    if 1 / _GAIN < size < _GAIN:
        return
    free = fit(data, given, sign * size * ones, free_gain=True)
    gain = ones * np.average(free.gain, weights=free.gain_stddev**-2.0 + 1e-300)
    if not 1 / _GAIN < abs(gain[0]) < _GAIN and np.isfinite(free.gain_stddev).any():
        yield Hypothesis(fit(data, given, gain), [_scale(arm, gain)], Rank.ONE_SCALE)


def _lost_sign(arm: SurveyedArm, data: Windows) -> Iterator[Hypothesis]:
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
            f"effort is never negative on {arm.named(lost)}, so it has lost its sign: "
            "have the driver report signed torque or current"
        )
        for gain in (np.ones(len(lost)), _first_gain(signed, given)):
            yield Hypothesis(fit(signed, given, gain), [Finding("effort_sign", text)])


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


def _gravity(arm: SurveyedArm, free: Fit) -> tuple[Vector, list[Finding]]:
    """Round a fitted gravity to the Earth's or to none, and say how it differs from the given."""
    given = np.array(arm.gravity, float)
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
        if arm.has_imu:
            return found, [tilted_imu(angle)]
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
    takes the usual scale of those that are off, unless some joint is clearly not like them.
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
    finding = _scale(arm, gain)
    if not (guessed := (abs(gain) != 1) & ~known).any():
        return gain, [finding]
    remark = (
        f"The data cannot tell the scale of {arm.named(guessed)} well: take it from the data sheet"
    )
    return gain, [finding._replace(message=f"{finding.message}. {remark}", remark=remark)]


def _scale(arm: SurveyedArm, gain: Vector) -> Finding:
    scales = dict(arm.scales)
    for joint, factor in zip(arm.joints, gain, strict=True):
        scales[joint] = float(f"{scales[joint] / factor:.3g}")
    values = list(scales.values())
    values = values[:1] if len(set(values)) == 1 else values
    faults = {"negated": gain < 0, "scaled like motor current": abs(gain) != 1}
    said = [f"{fault} on {arm.named(where)}" for fault, where in faults.items() if where.any()]
    text = f"effort looks {', and '.join(said)}: set effort_scale to {values}"
    return Finding("effort_scale", text, {"effort_scale": values})


def _mass(robot: Robot, link: int, factor: float) -> Finding:
    frames = moving_links(robot.model)
    name = next(name for name, frame in frames.items() if carrier(robot.model, frame) == link + 1)
    mass = robot.masses[link]
    return Finding(
        "urdf",
        f"{name} has {mass:.3g} kg in the URDF, with what is fixed to it, but the data suggests "
        f"{max(factor, 0.0) * mass:.1f} kg: correct its <inertial>",
    )
