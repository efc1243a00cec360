"""Whether each joint has been learned, and how it has changed since its baseline.

The baseline is a copy of friction and offset within the Kalman filter's own state (stochastic
cloning). What later data says of the arm as it was then cancels out, and only true drift remains.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._consistent import friction_line
from dense_armor_ros.arm._model import Model

WORKING_SPEED = 0.15  # of the speed limit: the usual speed of work, at which friction is compared
KNOWN = 0.2  # of that friction, or of a nominal error: the standard deviation of a known joint
OFFSET_SCALE = 4.0  # nominal errors to which an offset's drift is relative; more at the wrist
_VISCOUS_SHARE = 0.33  # the most of that friction taken for viscous: a work cycle tells it poorly
_SIGNIFICANT = 3.0  # standard deviations of a change


class Wear(NamedTuple):
    """A joint's change since the baseline: a share of its `friction`, or Nm of its `offset`."""

    joint: str
    quantity: str
    change: float
    alarming: bool


def known_joints(model: Model) -> NDArray[np.bool_]:
    """Tell which joints have moved enough, both ways, for their friction to be known."""
    regressor = model.regressor
    rows = _at_work(model)
    limit = KNOWN * np.maximum(abs(rows.dot(model.kalman.mean)), regressor.nominal_error)
    limit *= 1.0 + _has_baseline(model)  # hysteresis
    return model.kalman.variances(rows) < limit**2


def with_baseline(model: Model, joints: NDArray[np.bool_], again: bool) -> Model:
    """Take these joints as they are now; unless `again`, only those that have no baseline yet."""
    chosen = np.tile(joints if again else joints & ~_has_baseline(model), 2)
    if not chosen.any():
        return model
    places = np.r_[model.regressor.blocks["baseline"]][chosen]
    return replace(model, kalman=model.kalman.cloned(_watched(model)[chosen], places))


def wear(model: Model, threshold: float) -> list[Wear]:
    """Compare each joint that has a baseline. A change must exceed the threshold and its doubt."""
    regressor, mean = model.regressor, model.kalman.mean
    rows, baseline = _watched(model), regressor.blocks["baseline"]
    rows[:, baseline] = -np.eye(len(rows))
    changes, doubts = rows.dot(mean), model.kalman.variances(rows) ** 0.5
    viscous = friction_line(model)[1].dot(mean) * WORKING_SPEED * regressor.robot.speed
    friction = regressor.named(mean)["baseline"][0]
    friction = friction - np.clip(viscous, 0.0, _VISCOUS_SHARE * friction)  # its Coulomb part
    friction = np.maximum(friction, KNOWN * regressor.nominal_error)
    scales = np.r_[
        friction, OFFSET_SCALE * np.sqrt(regressor.nominal_error * regressor.nominal_error.max())
    ]
    alarming = abs(changes) > np.maximum((threshold or np.inf) * scales, _SIGNIFICANT * doubts)
    changes[: len(friction)] /= friction
    labels = [(j, quantity) for quantity in ("friction", "offset") for j in regressor.robot.names]
    figures = zip(labels, changes.tolist(), alarming.tolist(), strict=True)
    entries = [Wear(*label, change, alarm) for label, change, alarm in figures]
    return [entries[index] for index in np.flatnonzero(np.tile(_has_baseline(model), 2))]


def _at_work(model: Model) -> Vector:
    return model.friction_rows(WORKING_SPEED * model.regressor.robot.speed)


def _watched(model: Model) -> Vector:
    return np.vstack((_at_work(model), model.regressor.selector(offset=1.0)))


def _has_baseline(model: Model) -> NDArray[np.bool_]:
    return model.regressor.named(model.kalman.covariance.diagonal())["baseline"][0] > 0.0
