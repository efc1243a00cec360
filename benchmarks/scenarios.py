"""Trials on a simulated arm, each giving the figures that it is judged by."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from benchmarks.robots import chain
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault, SyntheticArm


class Rig(NamedTuple):
    """An arm, and the factor on the push and the load that suits it."""

    urdf: str = "panda"
    scale: float = 1.0
    friction: float | None = None
    noise: float = 0.05

    def arm(self, seconds: float, seed: int = 0, faults: Iterable[Fault] = ()) -> SyntheticArm:
        """Return that many seconds of motion at 50 Hz."""
        options = {"faults": list(faults), "friction": self.friction, "noise": self.noise}
        return SyntheticArm(self.urdf, 10.0, 50.0, seconds / 10.0, seed, **options)


PANDA = Rig()
HEAVY = Rig(chain(6, mass=80.0, effort=500.0), scale=20.0, friction=15.0, noise=2.0)


class Run(NamedTuple):
    """A column for each quantity, and a row for each sample."""

    time: np.ndarray
    error: np.ndarray
    urdf_error: np.ndarray
    contact: np.ndarray
    mass: np.ndarray

    def rmse(self, start: float = 0.0, end: float = np.inf, of: str = "error") -> float:
        """Return the pooled error between two times."""
        return float(
            np.mean(getattr(self, of)[(self.time >= start) & (self.time < end)] ** 2) ** 0.5
        )

    def mass_at(self, time: float) -> float:
        """Return the payload at a time."""
        return float(self.mass[np.searchsorted(self.time, time)])

    def onsets(self) -> np.ndarray:
        """Return the times at which a contact begins."""
        return self.time[np.diff(self.contact.astype(int), prepend=0) > 0]


def run(learner: ArmLearner, readings: Iterable[Any]) -> Run:
    """Predict, then learn, on every reading."""
    rows = []
    for time, position, velocity, effort, *_ in readings:
        x = Sample(time, position, velocity)
        error = effort - learner.predict_one(x)
        learner.learn_one(x, effort)
        rows.append(
            (time, error, effort - learner.urdf_torque, learner.contact, learner.payload.mass)
        )
    return Run(*map(np.array, zip(*rows, strict=True)))


def push_and_load(rig: Rig, seed: int, optimizer: str = "rls") -> dict[str, float]:
    """Learn for 30 s, push for 2 s, and add a load at 40 s. Errors are shares of the truth."""
    force = 10.0 * rig.scale
    mass = 0.5 * rig.scale
    arm = rig.arm(45.0, seed, [Fault("push", 30.0, force), Fault("payload", 40.0, mass)])
    learner = ArmLearner(rig.urdf, optimizer)
    force_errors = []
    robot = estimator_of(learner).robot

    def watched() -> Iterable[Any]:
        for reading in arm.readings():
            yield reading
            if reading.push.any():
                pin.framesForwardKinematics(robot.model, robot.data, reading.position)
                rotation = robot.data.oMf[robot.tip].rotation
                force_errors.append(rotation @ learner.external_wrench[:3] - reading.push)

    result = run(learner, watched())
    onsets = result.onsets()
    return {
        "events in the push": int(((onsets >= 30.0) & (onsets < 32.0)).sum()),
        "false events": int(((onsets % 10 >= 2.0) | (onsets < 30.0)).sum()),
        "delay": min(onsets[onsets >= 30.0], default=np.inf) - 30.0,
        "force error": float(np.linalg.norm(np.mean(force_errors, axis=0))) / force,
        "error after the push": result.rmse(32.0, 40.0) / result.rmse(22.0, 30.0),
        "mass error": abs((result.mass_at(42.0) - result.mass_at(39.9)) / mass - 1.0),
        "error after the load": result.rmse(42.0, 44.0) / result.rmse(33.0, 40.0),
    }


def standing(seconds: float, pushes: Iterable[tuple[float, float, Any]] = ()) -> Iterator[Any]:
    """Yield the Panda at rest, with forces in the base's axes on its tip from start to end."""
    plant = PANDA.arm(1.0)._plant
    rng = np.random.default_rng(0)
    pose = plant._motion.at(0.0)[0]
    still = np.zeros(7)
    truth = np.array([pose, still, plant.robot.torque(pose, still, still) + plant._offset])
    jacobian = plant.robot.tip_jacobian(pose, True)[:3]
    spread = [[1e-5], [1e-3], [PANDA.noise]]
    for time in np.arange(0.0, seconds, 0.02).tolist():
        position, velocity, effort = truth + spread * rng.standard_normal((3, 7))
        for start, end, force in pushes:
            effort -= (start <= time < end) * np.dot(force, jacobian)
        yield time, position, velocity, effort


def after_rest(optimizer: str, seconds: float = 3600.0) -> float:
    """Return the frozen error on 10 s of motion after a rest, over what it is with no rest."""
    arm = PANDA.arm(40.0)
    learner = ArmLearner(optimizer=optimizer)
    readings = list(arm.readings())
    run(learner, readings[:1500])
    before = copy.copy(learner)

    for time, position, velocity, effort in standing(seconds):
        learner.learn_one(Sample(time, position, velocity), effort)

    before.learning = learner.learning = False
    return run(learner, readings[1500:]).rmse(31.0) / run(before, readings[1500:]).rmse(31.0)
