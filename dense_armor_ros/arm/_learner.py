"""The public face of the arm's learner."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import ddot

from dense_armor_ros._declare import Spec
from dense_armor_ros._robot.model import GRAVITY, Robot, Vector
from dense_armor_ros._robot.urdf import Source, Urdf
from dense_armor_ros.arm._basis import find_basis
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._features import UNIT, Features
from dense_armor_ros.arm._kinematics import Kinematics
from dense_armor_ros.arm._optimizers import choose
from dense_armor_ros.arm._tip import Payload, payload_at_tip, wrench_at_tip
from dense_armor_ros.arm._trainer import Trainer
from dense_armor_ros.errors import SampleError, SettingError
from dense_armor_ros.optim import Optimizer

_LARGEST_ERROR = (20.0 / UNIT) ** 2  # twenty effort limits, in squared nominal errors


class Sample(NamedTuple):
    """The state of the joints at one time.

    Attributes:
        time: Seconds, on any clock. A gap of over 0.25 s, or a step back, restarts the filters.
        position: Radians or metres, in the order of `ArmLearner.joint_names`.
        velocity: Per second, or None to derive it from the positions.
    """

    time: float
    position: ArrayLike
    velocity: ArrayLike | None = None


class ArmLearner:
    """Learns a correction to a URDF's dynamics, plus friction, from one sample at a time.

    Args:
        urdf: `panda` for the bundled one, a path, or the XML itself.
        optimizer: A name, for that optimizer with settings that suit an arm, or an optimizer.
        joints: The joints to model, by default all but the fingers. The others are locked.
        gravity: In the base frame, in m/s².
        tip_frame: The link at which wrench and payload are given; by default the tool's.

    Attributes:
        learning: While False, no effort changes a prediction. Contact is still detected.

    A copy or a pickle holds what a checkpoint holds, so its filters start afresh.
    """

    def __init__(
        self,
        urdf: Source = "panda",
        optimizer: str | Optimizer = "rls",
        *,
        joints: Iterable[str] | None = None,
        gravity: Sequence[float] = GRAVITY,
        tip_frame: str = "",
    ) -> None:
        """Start from the URDF."""
        gravity = Spec(GRAVITY, "Gravity.").check("gravity", gravity)
        if len(gravity) != 3:
            raise SettingError(f"gravity must have 3 values, not {len(gravity)}")
        self._robot = robot = Robot(Urdf(urdf), joints, gravity, tip_frame)
        self._kinematics, self._shape = Kinematics(robot), (robot.size,)
        self._urdf_torque, self._correction = np.zeros((2, robot.size))
        self._sample: Sample | None = None
        self._largest_correction = self._largest_effort = 0.0
        self._build(robot.strength, choose(optimizer))
        self.learning = True

    def __reduce__(self) -> tuple[Any, ...]:
        """Go through a snapshot: the parts share memory, which their copies would not."""
        from dense_armor_ros.arm._snapshot import rebuild, take_snapshot

        return rebuild, (take_snapshot(self),), {"learning": self.learning}

    def predict_one(self, x: Sample) -> Vector:
        """Return the joint torques in Nm (N for a prismatic joint). Give the samples in order."""
        if x is not self._sample:
            try:
                time, position, velocity = x
                time = float(time)
            except (TypeError, ValueError):
                raise SampleError(
                    f"x must be a Sample(time, position, velocity), not {x!r}"
                ) from None
            position = self._vector("position", position)
            if velocity is not None:
                velocity = self._vector("velocity", velocity)
            motion = self._kinematics
            if motion.update(time, position, velocity):
                self._urdf_torque = self._features.of_motion(motion, self._trainer.follow())
            self._sample = x
        correction = self._estimator.parameters.dot(self._features.matrix)
        if not ddot(correction, correction) < self._largest_correction:
            correction = self._recover()
        self._correction = correction
        return self._urdf_torque + correction

    def learn_one(self, x: Sample, y: ArrayLike) -> None:
        """Learn from the measured torques `y`. A bad sample raises and changes no weight.

        Nothing is learned during a contact, or once a standing arm's pose is known.
        """
        self._take(x, y, self.learning)

    def feed_forward(
        self, positions: ArrayLike, velocities: ArrayLike, accelerations: ArrayLike
    ) -> Vector:
        """Return the torques for a plan: one row a point, or one point alone."""
        try:
            plan = np.array([positions, velocities, accelerations], dtype=float)
        except (TypeError, ValueError):
            raise SampleError("a plan needs three arrays of numbers, of one shape") from None
        if plan.ndim not in (2, 3) or plan.shape[-1:] != self._shape:
            raise SampleError(f"a plan needs {self._shape[0]} values a point, not {plan.shape[1:]}")
        features, parameters = (
            Features(self._robot, self._robot.strength),
            self._estimator.parameters,
        )
        torques = np.empty(plan.shape[1:])
        points = zip(*plan.reshape(3, -1, *self._shape), strict=True)
        for index, point in enumerate(points):
            try:
                self._kinematics.check(*point)
            except SampleError as error:
                raise SampleError(f"point {index}: {error}") from None
            torque = features.of_plan(*point) + parameters.dot(features.matrix)
            torques.reshape(-1, *self._shape)[index] = torque
        return torques

    def reset(self) -> None:
        """Forget everything learned, and return to the URDF."""
        self._rescale(self._robot.strength)
        self._estimator.start(self.optimizer, np.zeros(len(self._features.prior)))
        self._trainer.reset()

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The modelled joints, in the order of every vector."""
        return self._robot.names

    @property
    def tip_frame(self) -> str:
        """The link in whose frame `external_wrench` and `payload` are given."""
        return self._robot.tip_frame

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer. Setting it, to an optimizer or a name, keeps what was learned."""
        return self._estimator.method.optimizer

    @optimizer.setter
    def optimizer(self, optimizer: str | Optimizer) -> None:
        self._estimator.swap(choose(optimizer))
        self._trainer.guard.trust()

    @property
    def contact_sensitivity(self) -> float:
        """The divisor of the contact threshold: 2 halves it, and 0 turns detection off."""
        return self._trainer.contact.sensitivity

    @contact_sensitivity.setter
    def contact_sensitivity(self, value: float) -> None:
        spec = Spec(1.0, "Sensitivity.", at_least=0)
        self._trainer.contact.sensitivity = spec.check("contact_sensitivity", value)

    @property
    def urdf_torque(self) -> Vector:
        """What the URDF alone gives for the latest sample."""
        return self._urdf_torque

    @property
    def stddev(self) -> Vector:
        """The expected standard deviation of the latest prediction's residual, in Nm."""
        variance = self._trainer.spread.raw + self._estimator.uncertainty()
        return np.sqrt(variance) * self._unit

    @property
    def contact(self) -> bool:
        """Whether something touched the arm at the latest `learn_one`. Not a safety function."""
        return self._trainer.contact.active

    @property
    def external_wrench(self) -> Vector:
        """The latest residual as a force (N) and a moment (Nm) on the tip, in the tip's axes."""
        return wrench_at_tip(self._robot, self._kinematics.position, -self._error * self._unit)

    @property
    def payload(self) -> Payload:
        """The load at the tip beyond the URDF."""
        return payload_at_tip(self._robot, self._estimator.parameters)

    def _take(self, x: Sample, y: ArrayLike, learn: bool) -> str | None:
        """Check for contact, learn if allowed, and return the cause if nothing was learned."""
        effort = self._vector("effort", y)
        if x is not self._sample:
            self.predict_one(x)
        urdf_error = (self._urdf_torque - effort) / self._unit
        if not ddot(urdf_error, urdf_error) < _LARGEST_ERROR:
            raise SampleError(f"effort must be finite and near the limits: {effort.tolist()}")
        self._error, self._sample = self._correction / self._unit + urdf_error, None
        cause = self._trainer.take(self._error, urdf_error, learn)
        if self._trainer.scale.needed is not None:
            self._rescale(self._trainer.scale.needed)
        return cause

    def _build(self, strength: Vector, optimizer: Optimizer) -> None:
        """Make every part whose scale follows from the joints' strength."""
        robot = self._robot
        self._features = features = Features(robot, strength)
        self._estimator = Estimator(features, find_basis(robot, features), optimizer)
        self._trainer = Trainer(robot, self._kinematics, features, self._estimator)
        self._unit, self._error = features.unit, np.zeros(robot.size)
        self._largest_correction = float(np.sum((2.0 * strength) ** 2))
        self._largest_effort = float(np.sum((20.0 * strength) ** 2))
        self._sample = None

    def _rescale(self, strength: Vector) -> None:
        """Start again from the URDF if the strength is a new one."""
        if not np.array_equal(strength, self._features.strength):
            sensitivity, matrix = self.contact_sensitivity, self._features.matrix
            self._build(strength, self.optimizer)
            self.contact_sensitivity, self._features.matrix[:] = sensitivity, matrix

    def _recover(self) -> Vector:
        """Replace an absurd correction: by the last good state's, or failing that by none."""
        if self.learning:
            self._trainer.guard.roll_back()
        correction = self._estimator.parameters.dot(self._features.matrix)
        if not ddot(correction, correction) < self._largest_correction:
            correction[:] = 0.0
        return correction

    def _vector(self, name: str, values: ArrayLike) -> Vector:
        try:
            vector: Vector = np.asarray(values, np.float64)
        except (TypeError, ValueError):
            raise SampleError(f"{name} must be numbers, not {values!r}") from None
        if vector.shape != self._shape:
            raise SampleError(f"{name} must have shape {self._shape}, not {vector.shape}")
        return vector
