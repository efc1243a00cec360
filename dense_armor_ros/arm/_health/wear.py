"""Whether each joint has been learned, and how it has changed since its baseline.

The baseline is a copy of friction and offset within the Kalman filter's own state (stochastic
cloning; Roumeliotis and Burdick 2002). What later data says of the arm as it was then cancels out,
and only true drift remains. Friction f is always compared at the speed and torque at which the
joint worked then. Warmth scales the friction of all joints alike, so a joint's change is

    change = (f / warmth - baseline) / baseline's Coulomb part,    warmth = median of f / baseline
"""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.friction import SHARP_SPEED
from dense_armor_ros.arm._model.model import KNOWN, UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._model.physical import friction_line

WORKING_SPEED = 0.15  # of the speed limit: a usual speed of work, at which friction must be known
OFFSET_SCALE = 4.0  # `offset_scale`s to which an offset's drift is relative
SETTLED_MOTION = 18.0  # s of motion before a baseline is taken: early estimates are too sure
_SETTLED_SLIDING = 4.0  # s of those for which the joint itself must have been sliding
_VISCOUS_SHARE = 0.33  # the most of friction that is taken for viscous: a cycle tells it poorly
_SIGNIFICANT = 3.0  # standard deviations of a change
_LASTING = 14.0  # s for which a change must be seen, while the joint moves as at the baseline
_LIKE_SPEED = 2.5  # factor within which its speed counts as that of the baseline
_LIKE_WORK = 1.6  # the same for its mean speed, and for its mean torque
_LIGHT_TORQUE = 10.0  # nominal errors, within which all torques are alike
_LEAST_WEAR = 0.25  # of the largest nominal error: a smaller change of friction does not matter
_FEWEST_JOINTS = 3  # with a baseline, for their median to show the warmth
_MOST_WARMTH = 1.5  # factor between a cold and a warm arm; what is beyond it is wear of all joints
_UNEVEN_WARMTH = 0.3  # of the common change, by which one joint's may differ from it

_WORDING = {  # for each quantity: the event's name for its place, and the sentence
    "friction": ("", "friction of {joint} has changed by {change:+.0%} since the baseline"),
    "offset": ("", "offset of {joint} has changed by {change:+.2f} Nm since the baseline"),
    "ripple": (
        "order",
        "ripple of {joint} at {place:.0f} cycles a turn has grown by {change:.2f} Nm",
    ),
    "vibration": (
        "frequency",
        "vibration of {joint} at {place:.1f} Hz has grown by {change:.2f} Nm",
    ),
    "binding": (
        "position",
        "friction of {joint} has risen by {change:.2f} Nm near {place:.2f} rad, where it binds",
    ),
}


class Wear(NamedTuple):
    """A joint's change since the baseline: a share of its `friction`, and else in Nm.

    Attributes:
        severity: The change over the least that is warned of.
        alarming: Whether that is over 1, and has been for long enough.
        place: The order of a `ripple`, the frequency of a `vibration`, or the angle of a `binding`.
    """

    joint: str
    quantity: str
    change: float
    severity: float
    alarming: bool
    place: float = 0.0

    @staticmethod
    def scale_of_friction(friction: float, unit: float) -> float:
        """Return what a change of a friction is relative to. `unit` is the nominal error."""
        return max(friction, KNOWN * unit)

    @staticmethod
    def scale_of_offset(unit: float) -> float:
        """Return the same for an offset."""
        return OFFSET_SCALE * unit

    @property
    def sentence(self) -> str:
        """The change in words."""
        return _WORDING[self.quantity][1].format(**self._asdict())

    @property
    def fields(self) -> dict[str, str | float]:
        """What its event holds."""
        fields: dict[str, str | float] = {
            "joint": self.joint,
            "quantity": self.quantity,
            "change": self.change,
        }
        place = _WORDING[self.quantity][0]
        return fields | {place: self.place} if place else fields


def is_like_baseline(now: Vector, baseline: Vector, unit: Vector | float) -> NDArray[np.bool_]:
    """Compare rows of mean speed and mean absolute torque. `unit` is the nominal error."""
    speed = (now[0] + SHARP_SPEED) / (baseline[0] + SHARP_SPEED)
    torque = (now[1] + _LIGHT_TORQUE * unit) / (baseline[1] + _LIGHT_TORQUE * unit)
    return np.maximum(abs(np.log(speed)), abs(np.log(torque))) < np.log(_LIKE_WORK)


def settled_joints(model: Model) -> NDArray[np.bool_]:
    """Tell which joints are due for their first baseline."""
    due = (
        ~model.has_baseline
        & (model.seconds_slid > _SETTLED_SLIDING)
        & (model.seconds_moved > SETTLED_MOTION)
    )
    return due & model.known_joints if due.any() else due


def with_baseline(model: Model, joints: NDArray[np.bool_]) -> Model:
    """Take these joints as they are now."""
    if not joints.any():
        return model
    model = replace(
        model,
        baseline_speed=np.where(joints, model.usual_speed, model.baseline_speed),
        baseline_torque=np.where(joints, model.usual_torque, model.baseline_torque),
        wear_seconds=model.wear_seconds * ~joints,
    )
    chosen = np.tile(joints, 2)
    rows = np.vstack((_friction_rows(model), model.regressor.selector(offset=1.0)))[chosen]
    places = model.regressor.indices("baseline")[chosen]
    return replace(model, kalman=model.kalman.cloned(rows, places))


def with_wear_confirmed(model: Model, entries: Sequence[Wear], velocity: Vector) -> Model:
    """Count a second for or against each change, on the joints that now move as at the baseline.

    At other speeds the friction's curve fits less well, and that drags the estimates along.
    """
    ratio = abs(velocity) / np.maximum(model.baseline_speed, SHARP_SPEED)
    work = np.array(
        [[model.usual_speed, model.usual_torque], [model.baseline_speed, model.baseline_torque]]
    )
    alike = is_like_baseline(work[0], work[1], model.regressor.nominal_error)
    alike &= (ratio > 1.0 / _LIKE_SPEED) & (ratio < _LIKE_SPEED)
    votes = 0.0 * model.wear_seconds
    votes[:, model.has_baseline] = np.reshape(
        [1 if e.severity > 1 else -1 for e in entries], (2, -1)
    )
    return replace(model, wear_seconds=np.clip(model.wear_seconds + alike * votes, 0, 2 * _LASTING))


def with_lasting_change(model: Model) -> Model:
    """Count a change of the offsets as lasting, since it has just been proved in another way."""
    seconds = model.wear_seconds.copy()
    seconds[1] = 2 * _LASTING
    return replace(model, wear_seconds=seconds)


def wear(model: Model, threshold: float) -> list[Wear]:
    """Compare each joint that has a baseline. A threshold of 0 makes no change alarming."""
    regressor = model.regressor
    watched = np.flatnonzero(model.has_baseline)
    if not len(watched):
        return []
    at_baseline = np.eye(
        2 * regressor.robot.size, regressor.size, regressor.blocks["baseline"].start
    )
    friction, offset = at_baseline.reshape(2, -1, regressor.size)
    found = {
        "friction": _friction_change(model, friction, watched, threshold or np.inf),
        "offset": _offset_change(model, offset, threshold or np.inf),
    }
    names = regressor.robot.names
    confirmed = model.wear_seconds >= _LASTING
    return [
        Wear(
            names[j],
            quantity,
            change.item(j),
            severity.item(j),
            bool(severity[j] > 1 and lasting[j]),
        )
        for (quantity, (change, severity)), lasting in zip(found.items(), confirmed, strict=True)
        for j in watched
    ]


def _friction_change(
    model: Model, at_baseline: Vector, watched: NDArray[np.intp], threshold: float
) -> tuple[Vector, Vector]:
    """Return each joint's change and its severity. Only a rise is wear."""
    mean = model.kalman.mean
    unit = model.regressor.nominal_error
    rows = _friction_rows(model)
    baseline = at_baseline.dot(mean)
    least = _LEAST_WEAR * unit.max()
    telling = watched[baseline[watched] > KNOWN * unit[watched]]
    warmth = 1.0
    if len(telling) >= _FEWEST_JOINTS:
        warmth = statistics.median((rows.dot(mean)[telling] / baseline[telling]).tolist())
        warmth = min(max(warmth, 1.0 / _MOST_WARMTH), _MOST_WARMTH)
    rows = rows / warmth - at_baseline
    viscous = friction_line(model)[1].dot(mean) * model.baseline_speed
    coulomb = np.maximum(baseline - np.clip(viscous, 0.0, _VISCOUS_SHARE * baseline), KNOWN * unit)
    limit = threshold * coulomb + _UNEVEN_WARMTH * abs(warmth - 1.0) * baseline
    limit = np.maximum(np.maximum(limit, least), _SIGNIFICANT * model.kalman.variances(rows) ** 0.5)
    return rows.dot(mean) / coulomb, rows.dot(mean) / limit


def _offset_change(model: Model, at_baseline: Vector, threshold: float) -> tuple[Vector, Vector]:
    """Return the same for offsets.

    On a geared joint, uneven friction looks like an offset. So does a weight, in a cycle that turns
    the joint little, which makes the filter too sure of it.
    """
    rows = model.regressor.selector(offset=1.0) - at_baseline
    scale = np.maximum(OFFSET_SCALE * model.regressor.offset_scale, model.stiction.expected)
    change = rows.dot(model.kalman.mean)
    variance = model.kalman.variances(rows)
    limit = np.maximum(threshold * scale, _SIGNIFICANT * (UNCERTAINTY_FACTOR * variance) ** 0.5)
    return change, abs(change) / limit


def _friction_rows(model: Model) -> Vector:
    return model.friction_rows(model.baseline_speed, model.baseline_torque)
