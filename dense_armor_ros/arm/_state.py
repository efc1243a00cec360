"""Everything that an estimator has learned, as named arrays in SI units, and back.

All is found by its name. A term, an array or an option that a state lacks starts as on a new arm.
"""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import specs
from dense_armor_ros._common.message import as_date
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._robot.model import GRAVITY, Robot, checked_gravity
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._health.signatures import Signatures, SignatureTracker
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.load import LoadState
from dense_armor_ros.arm._model.descent import Descent
from dense_armor_ros.arm._model.kalman import Estimate
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._options import Options
from dense_armor_ros.errors import CheckpointError
from dense_armor_ros.optim import GradientOptimizer, Optimizer, RecursiveLeastSquares

_TRUSTED = "trusted_"  # starts the names of that model's arrays, if it is not the latest
_LARGEST = 1e15  # of any parameter in SI units; the squares of far greater ones overflow
_MOST_RUNS = 1000  # that a checkpoint remembers
_SIGNATURE = "signature_"
_BY_JOINT = (
    "usual_torque",
    "usual_speed",
    "seconds_slid",
    "baseline_speed",
    "baseline_torque",
    "wear_seconds",
)


class State(NamedTuple):
    """Plain data that later learning does not change. docs/formats.md lists its content.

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
        arm = facts["joints"], facts["gravity"], facts["tip_frame"]
        return Robot(Urdf(facts["urdf"]), *arm, facts.get("load_gravity", GRAVITY))

    def options(self) -> Options:
        """Return the options that it was learned with."""
        return Options(**{name: self.facts[name] for name in specs(Options) if name in self.facts})

    def array(self, name: str, shape: tuple[int, ...]) -> Vector:
        """Return an array, or raise ValueError if it is not finite or not of that shape."""
        array = np.array(self.arrays[name], float)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"'{name}' is not finite, or has the wrong shape {array.shape}")
        return array


def state_of(estimator: Estimator) -> State:
    """Take the state. That changes nothing, and is quick enough between two samples."""
    robot = estimator.robot
    model = estimator.model
    descent = estimator.served.descent
    facts = {
        "urdf": robot.urdf.text,
        "joints": robot.names,
        "gravity": robot.gravity,
        "load_gravity": robot.load_gravity,
        "tip_frame": robot.tip_frame,
        **asdict(estimator.options),
        "spoiled": estimator.health.watchdog.failed,
        "base_has_moved": estimator.base.has_moved,
        "base_gravity": None if (down := estimator.base.gravity) is None else down.tolist(),
        "load": _facts_of(estimator.state.load),
        "lineage": model.lineage,
        **estimator.origin,
        "samples_learned": estimator.learned,
        "seconds_learned": model.seconds,
        "seconds_moved": model.seconds_moved,
        "blocks": list(estimator.model.regressor.shapes),
    }
    if estimator.gate.time > -np.inf:
        facts["data_time"] = as_date(estimator.gate.time)
        earlier = list(estimator.origin["runs"].items())[1 - _MOST_RUNS :]
        facts["runs"] = dict(earlier) | {estimator.run: estimator.learned}
    arrays = _arrays(model) | {"nominal_error": model.regressor.nominal_error}
    signatures = estimator.health.gears.to_store()._asdict()
    arrays |= {f"{_SIGNATURE}{name}": array for name, array in signatures.items()}
    if (trusted := estimator.served.trusted) is not model:
        arrays |= {f"{_TRUSTED}{name}": array for name, array in _arrays(trusted).items()}
        facts["trusted"] = {
            "seconds_learned": trusted.seconds,
            "seconds_moved": trusted.seconds_moved,
        }
    if descent:
        own = {name: getattr(descent, name) for name in ("anchor", "axes", "weights", "unit")}
        own |= {f"state_{index}": np.asarray(part) for index, part in enumerate(descent.state)}
        arrays |= {f"optimizer_{name}": array for name, array in own.items()}
    return State(facts, arrays, estimator.served.optimizer, model.rls)


def _arrays(model: Model) -> dict[str, Vector]:
    return {
        **model.regressor.named(model.kalman.mean),
        "covariance": model.kalman.covariance,
        "prior_variance": model.kalman.prior,
        "noise": model.noise.weights,
        "noise_evidence": model.noise.evidence,
        "roughness": np.array(model.noise.roughness),
        "mix_range": np.array(model.mix_range),
        "pose_range": model.pose_range,
        **{name: getattr(model, name) for name in _BY_JOINT},
    }


def restore(state: State, robot: Robot | None = None) -> Estimator:
    """Make the estimator of a state: on its own robot, or on a like one with another tip frame."""
    own = state.robot()
    estimator = Estimator(robot or own, state.rls)
    _restore_into(estimator, state, own)
    estimator.options = state.options()
    return estimator


def _restore_into(estimator: Estimator, state: State, own: Robot) -> None:
    """Give a new estimator a state. `own` is that state's robot."""
    robot = estimator.robot
    regressor = Regressor(robot, abs(state.array("nominal_error", (robot.size,))))
    model = trusted = _in_tip_frame(_model(state, regressor), own)
    if "trusted" in state.facts:
        arrays = {
            name.removeprefix(_TRUSTED): array
            for name, array in state.arrays.items()
            if name.startswith(_TRUSTED)
        }
        earlier = state._replace(facts=state.facts | state.facts["trusted"], arrays=arrays)
        trusted = _in_tip_frame(_model(earlier, regressor), own)
    estimator.adopt(model, _descent(state, regressor), trusted)
    estimator.health.gears = SignatureTracker(_signatures(state, robot.size))
    estimator.base.has_moved = bool(state.facts.get("base_has_moved"))
    if down := state.facts.get("base_gravity"):
        estimator.base.gravity = np.array(checked_gravity(down))
    estimator.state = estimator.state._replace(load=_load(state))
    estimator.origin = {
        "arm_id": str(state.facts.get("arm_id", model.lineage)),
        "arm_name": str(state.facts.get("arm_name", "")),
        "data_time": as_date(float(state.facts.get("data_time") or 0.0)),
        "runs": {str(run): int(count) for run, count in dict(state.facts.get("runs", {})).items()},
    }
    estimator.learned = int(state.facts["samples_learned"])


def _load(state: State) -> LoadState:
    """Return what the cell has said of the load, and what has come of that."""
    facts = state.facts.get("load", {})
    announced = None
    if said := facts.get("announced"):
        mass = None if said["mass"] is None else float(said["mass"])
        announced = Announcement(mass, None, bool(said["of_part"]))
    return LoadState(
        announced=announced,
        missing=float(facts.get("missing", 0.0)),
        bias=None if facts.get("bias") is None else float(facts["bias"]),
        last_tool_change=np.array(facts.get("last_tool_change", np.zeros(10)), float).reshape(10),
    )


def _facts_of(load: LoadState) -> dict[str, Any]:
    said = load.announced
    return {
        "announced": said and {"mass": said.mass, "of_part": said.of_part},
        "missing": load.missing,
        "bias": load.bias,
        "last_tool_change": load.last_tool_change.tolist(),
    }


def _signatures(state: State, joints: int) -> Signatures:
    empty = Signatures.empty(joints)
    return empty._replace(
        **{
            name: state.array(_SIGNATURE + name, array.shape)
            for name, array in empty._asdict().items()
            if _SIGNATURE + name in state.arrays
        }
    )


def _in_tip_frame(model: Model, stored: Robot) -> Model:
    """Move the load from the tip frame of the `stored` robot into that of the model's."""
    regressor = model.regressor
    if stored.tip_frame == regressor.robot.tip_frame:
        return model
    to_tip = (stored.load_to_link @ np.linalg.inv(regressor.robot.load_to_link)).T
    kalman = model.kalman
    for name in ("load", "part", "load_zero"):
        rows = regressor.picker(name)
        kalman = kalman.cloned(to_tip[: len(rows), : len(rows)] @ rows, regressor.indices(name))
    return replace(model, kalman=kalman)


def _places(state: State, regressor: Regressor) -> NDArray[np.intp]:
    """Return where each of the stored parameters is in today's regressor."""
    if strange := [name for name in state.facts["blocks"] if name not in regressor.blocks]:
        raise CheckpointError(
            f"the checkpoint has the term '{strange[0]}', which this version lacks: "
            "upgrade, or choose another file"
        )
    return regressor.indices(*state.facts["blocks"])


def _model(state: State, regressor: Regressor) -> Model:
    fresh = Model.of_urdf(regressor, state.rls)

    def stored(name: str, otherwise: Vector | float) -> Any:
        return state.array(name, np.shape(otherwise)) if name in state.arrays else otherwise

    noise = fresh.noise._replace(
        weights=abs(stored("noise", fresh.noise.weights)),
        evidence=abs(stored("noise_evidence", fresh.noise.evidence)),
        roughness=abs(float(stored("roughness", fresh.noise.roughness))),
    )
    return replace(
        fresh,
        kalman=_estimate(state, fresh),
        noise=noise,
        **{name: abs(stored(name, getattr(fresh, name))) for name in _BY_JOINT},
        mix_range=abs(float(stored("mix_range", fresh.mix_range))),
        pose_range=stored("pose_range", fresh.pose_range),
        lineage=str(state.facts.get("lineage", fresh.lineage)),
        seconds=float(state.facts["seconds_learned"]),
        seconds_moved=float(state.facts["seconds_moved"]),
    )


def _estimate(state: State, fresh: Model) -> Estimate:
    regressor = fresh.regressor
    places = _places(state, regressor)
    mean, covariance, prior = (each.copy() for each in fresh.kalman)
    for name in state.facts["blocks"]:
        regressor.named(mean)[name][:] = state.array(name, regressor.shapes[name])
    covariance[np.ix_(places, places)] = state.array("covariance", 2 * places.shape)
    prior[places] = abs(state.array("prior_variance", places.shape))
    if (prior[regressor.stddev > 0.0] == 0.0).any():
        raise ValueError("'prior_variance' holds zeros")
    if abs(mean).max() > _LARGEST:
        raise ValueError("what it holds is far from any real arm")
    return Estimate(mean, covariance, prior)


def _descent(state: State, regressor: Regressor) -> Descent | None:
    if not isinstance(state.optimizer, GradientOptimizer):
        return None
    places = _places(state, regressor)
    places = places[places < regressor.learnable]
    weights = state.array("optimizer_weights", (len(state.arrays["optimizer_weights"]),))
    anchor = np.zeros(regressor.learnable)
    anchor[places] = state.array("optimizer_anchor", places.shape)
    axes = np.zeros((len(weights), regressor.learnable))
    axes[:, places] = state.array("optimizer_axes", (len(weights), len(places)))
    unit = state.array("optimizer_unit", regressor.nominal_error.shape)
    descent = Descent(state.optimizer, axes, unit, anchor)
    parts = (state.array(f"optimizer_state_{i}", np.shape(p)) for i, p in enumerate(descent.state))
    descent.resume(tuple(part[()] for part in parts), weights)
    return descent
