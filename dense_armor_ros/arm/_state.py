"""Everything that an estimator has learned, as named arrays in SI units, and back."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.arm._estimator import Estimator, Options
from dense_armor_ros.arm._forces.parts import known_mode
from dense_armor_ros.arm._model.descent import Descent
from dense_armor_ros.arm._model.kalman import Estimate
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.regressor import Regressor
from dense_armor_ros.optim import GradientOptimizer, Optimizer, RecursiveLeastSquares

_BY_JOINT = (
    "usual_torque",
    "usual_speed",
    "seconds_slid",
    "baseline_speed",
    "baseline_torque",
    "wear_seconds",
)


class State(NamedTuple):
    """Plain data that later learning does not change. docs/checkpoints.md lists its content.

    Attributes:
        optimizer, rls: What gives the predictions, and the Kalman filter's hyper-parameters.
    """

    facts: dict[str, Any]
    arrays: dict[str, Vector]
    optimizer: Optimizer
    rls: RecursiveLeastSquares

    def robot(self) -> Robot:
        """Build the robot that it is of."""
        facts = self.facts
        if "<" not in facts["urdf"]:
            raise ValueError("its URDF is not XML")
        return Robot(Urdf(facts["urdf"]), facts["joints"], facts["gravity"], facts["tip_frame"])

    def array(self, name: str, shape: tuple[int, ...]) -> Vector:
        """Return an array, or raise ValueError if it is not finite or not of that shape."""
        array = np.array(self.arrays[name], float)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"'{name}' is not finite, or has the wrong shape {array.shape}")
        return array


def state_of(estimator: Estimator) -> State:
    """Take the state. That changes nothing, and is quick enough between two samples."""
    robot, model, descent = estimator.robot, estimator.model, estimator.descent
    facts = {
        "urdf": robot.urdf.text,
        "joints": robot.names,
        "gravity": robot.gravity,
        "tip_frame": robot.tip_frame,
        **estimator.options._asdict(),
        "spoiled": estimator.spoiled,
        "lineage": model.lineage,
        "samples_learned": estimator.learned,
        "seconds_learned": model.seconds,
        "seconds_moved": model.seconds_moved,
        "blocks": list(estimator.regressor.shapes),
    }
    arrays = {
        **estimator.regressor.named(model.kalman.mean),
        "covariance": model.kalman.covariance,
        "prior_variance": model.kalman.prior,
        "nominal_error": estimator.regressor.nominal_error,
        "noise": model.noise.weights,
        "noise_evidence": model.noise.evidence,
        "mix_range": np.array(model.mix_range),
        **{name: getattr(model, name) for name in _BY_JOINT},
    }
    if descent:
        own = {name: getattr(descent, name) for name in ("anchor", "axes", "weights", "unit")}
        own |= {f"state_{index}": np.asarray(part) for index, part in enumerate(descent.state)}
        arrays |= {f"optimizer_{name}": array for name, array in own.items()}
    return State(facts, arrays, estimator.optimizer, model.rls)


def restore(state: State, robot: Robot | None = None) -> Estimator:
    """Make the estimator of a state: on its own robot, or on a like one with another tip frame."""
    own = state.robot()
    estimator = Estimator(robot or own, state.rls)
    restore_into(estimator, state, own)
    numbers = {n: abs(float(state.facts[n])) for n in Options._fields if n != "payload_mode"}
    estimator.options = Options(payload_mode=known_mode(state.facts["payload_mode"]), **numbers)
    return estimator


def restore_into(estimator: Estimator, state: State, own: Robot | None = None) -> None:
    """Put an estimator back to a state. `own` is that state's robot, if it is another one."""
    robot = estimator.robot
    regressor = Regressor(robot, abs(state.array("nominal_error", (robot.size,))))
    model = _model(state, regressor)
    if own and own.tip_frame != robot.tip_frame:
        load, tare, rows = (
            regressor.blocks["load"],
            regressor.blocks["tare"],
            np.eye(regressor.size),
        )
        to_tip = (own.load_to_link @ np.linalg.inv(robot.load_to_link)).T
        kalman = model.kalman.cloned(to_tip @ rows[load], np.r_[load])
        model = replace(model, kalman=kalman.cloned(to_tip[:4, :4] @ rows[tare], np.r_[tare]))
    estimator.adopt(model, _descent(state, regressor))
    estimator.learned = int(state.facts["samples_learned"])


def _model(state: State, regressor: Regressor) -> Model:
    fresh, stored = Model.of_urdf(regressor, state.rls), state.array
    mean = np.concatenate([stored(*block).ravel() for block in regressor.shapes.items()])
    prior, shape = abs(stored("prior_variance", mean.shape)), fresh.noise.weights.shape
    if (prior[fresh.prior.stddev > 0.0] == 0.0).any():
        raise ValueError("'prior_variance' holds zeros")
    weights, evidence = abs(stored("noise", shape)), abs(stored("noise_evidence", shape))
    by_joint: dict[str, Any] = {
        name: abs(stored(name, getattr(fresh, name).shape)) for name in _BY_JOINT
    }
    return replace(
        fresh,
        kalman=Estimate(mean, stored("covariance", 2 * mean.shape), prior),
        noise=fresh.noise._replace(weights=weights, evidence=evidence),
        **by_joint,
        mix_range=abs(float(stored("mix_range", ()))),
        lineage=str(state.facts.get("lineage", fresh.lineage)),
        seconds=float(state.facts["seconds_learned"]),
        seconds_moved=float(state.facts["seconds_moved"]),
    )


def _descent(state: State, regressor: Regressor) -> Descent | None:
    if not isinstance(state.optimizer, GradientOptimizer):
        return None
    weights = state.array("optimizer_weights", (len(state.arrays["optimizer_weights"]),))
    anchor = state.array("optimizer_anchor", (regressor.learnable,))
    axes = state.array("optimizer_axes", (len(weights), len(anchor)))
    unit = state.array("optimizer_unit", regressor.nominal_error.shape)
    descent = Descent(state.optimizer, axes, unit, anchor)
    parts = (state.array(f"optimizer_state_{i}", np.shape(p)) for i, p in enumerate(descent.state))
    descent.resume(tuple(part[()] for part in parts), weights)
    return descent
