"""Everything that an estimator has learned, as named arrays in SI units, and back."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.arm._descent import Descent
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._kalman import KalmanFilter
from dense_armor_ros.optim import GradientOptimizer, Optimizer, RecursiveLeastSquares


class State(NamedTuple):
    """Plain data, which learning leaves alone. docs/checkpoints.md lists the facts and the arrays.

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
    """Finish the latest block, and take the state. That is quick enough between two samples."""
    estimator.backlog.finish()
    robot, model, descent = estimator.robot, estimator.model, estimator.descent
    facts = {
        "urdf": robot.urdf.text,
        "joints": robot.names,
        "gravity": robot.gravity,
        "tip_frame": robot.tip_frame,
        "contact_sensitivity": estimator.tracker.sensitivity,
        "samples_learned": estimator.learned,
        "seconds_learned": model.seconds,
        "seconds_moved": model.moved,
        "blocks": list(estimator.regressor.shapes),
    }
    arrays = {
        **estimator.regressor.named(model.kalman.mean),
        "covariance": model.kalman.covariance.copy(),
        "prior_variance": model.kalman.prior,
        "nominal_error": estimator.regressor.unit,
        "noise": model.noise.weights.copy(),
        "noise_evidence": model.noise.evidence.copy(),
        "mix_range": np.array(model.mix_range),
        "usual_torque": model.usual_torque,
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
    estimator.start(abs(state.array("nominal_error", (own.size,))))
    regressor, model, stored = estimator.regressor, estimator.model, state.array
    mean = np.concatenate([stored(*block).ravel() for block in regressor.shapes.items()])
    prior = abs(stored("prior_variance", mean.shape))
    model.kalman = KalmanFilter(mean, stored("covariance", 2 * mean.shape), prior)
    if robot and robot.tip_frame != own.tip_frame:
        load, rows = regressor.blocks["load"], np.zeros((10, regressor.size))
        rows[:, load] = (own.load_to_link @ np.linalg.inv(robot.load_to_link)).T
        model.kalman.clone(rows, np.r_[load])
        tare, own_rows = regressor.blocks["tare"], rows[:4, load][:, :4]
        model.kalman.clone(own_rows @ np.eye(4, regressor.size, tare.start), np.r_[tare])
    model.noise.weights = abs(stored("noise", model.noise.weights.shape))
    model.noise.evidence = abs(stored("noise_evidence", model.noise.weights.shape))
    model.usual_torque = stored("usual_torque", regressor.unit.shape)
    model.mix_range = abs(float(stored("mix_range", ())))
    model.seconds = float(state.facts["seconds_learned"])
    model.moved = float(state.facts["seconds_moved"])
    if isinstance(state.optimizer, GradientOptimizer):
        weights = stored("optimizer_weights", (len(state.arrays["optimizer_weights"]),))
        anchor = stored("optimizer_anchor", (regressor.learnable,))
        axes = stored("optimizer_axes", (len(weights), len(anchor)))
        descent = Descent(
            state.optimizer, axes, stored("optimizer_unit", regressor.unit.shape), anchor
        )
        parts = enumerate(descent.state)
        descent.resume(
            tuple(stored(f"optimizer_state_{i}", np.shape(p))[()] for i, p in parts), weights
        )
        estimator.descent = descent
    estimator.adopt(model, abs(float(state.facts["contact_sensitivity"])))
    estimator.learned = int(state.facts["samples_learned"])
    return estimator
