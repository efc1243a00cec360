"""The public face of the arm's learner: it checks its arguments, and hands them on."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import Spec
from dense_armor_ros._common.events import Event
from dense_armor_ros._robot.arms import arm_of
from dense_armor_ros._robot.model import GRAVITY, Robot, checked_gravity
from dense_armor_ros._robot.ranges import ABSURD, load_problem
from dense_armor_ros._robot.urdf import Source, Urdf
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._forces.payload import Payload
from dense_armor_ros.arm._model.feed_forward import feed_forward
from dense_armor_ros.arm._state import restore, state_of
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim import Optimizer
from dense_armor_ros.optim._presets import choose

_LATEST_LABEL = 1024  # samples by which `learn_one` may lag: a second at 1 kHz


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
        urdf: `panda` for the bundled one, the path of a URDF, xacro or MuJoCo file, or its XML.
        optimizer: A name, for that optimizer with settings that suit an arm, or an optimizer.
        joints: The joints of one arm, by default all but fingers and the like. Others are locked.
        gravity: In the base frame, in m/s².
        load_gravity: What pulls on a load, if `gravity` is zero because the effort lacks it.
        tip_frame: The link at which wrench and payload are given; by default the tool's.

    A copy or a pickle holds what a checkpoint holds, so its filters start afresh. Use a learner
    from one thread; only `feed_forward` may be called from others.
    """

    def __init__(
        self,
        urdf: Source = "panda",
        optimizer: str | Optimizer = "rls",
        *,
        joints: Iterable[str] | None = None,
        gravity: Sequence[float] = GRAVITY,
        load_gravity: Sequence[float] = GRAVITY,
        tip_frame: str = "",
    ) -> None:
        """Start from the URDF."""
        gravity = checked_gravity(gravity)
        description = Urdf(urdf)
        chosen = arm_of(description, None if joints is None else list(joints))
        on_load = checked_gravity(load_gravity, "load_gravity")
        robot = Robot(description, chosen, gravity, tip_frame, on_load)
        self._wrap(Estimator(robot, choose(optimizer)))

    def _wrap(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._shape = (estimator.robot.size,)
        self._unlabelled: dict[float, Prediction] = {}
        self._unmatched = 0
        self._wrong_announcements = 0

    def __getstate__(self) -> tuple[Any, ...]:
        """Give what was learned, and nothing transient."""
        return state_of(self._estimator), self.learning

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Go on from `__getstate__`."""
        self._wrap(restore(state[0]))
        self.learning = state[1]

    def predict_one(self, x: Sample) -> Vector:
        """Return the joint torques in Nm (N for a prismatic joint). Give the samples in order."""
        time = self._time(x)
        unlabelled = self._unlabelled
        velocity = None if x[2] is None else self._vector("velocity", x[2]).copy()
        prediction = self._estimator.predict(time, self._vector("position", x[1]), velocity)
        if unlabelled and time < next(reversed(unlabelled)):
            unlabelled.clear()
        unlabelled[time] = prediction
        if len(unlabelled) > _LATEST_LABEL:
            del unlabelled[next(iter(unlabelled))]
        return prediction.torque.copy()

    def learn_one(self, x: Sample, y: ArrayLike) -> None:
        """Learn from the measured torques `y`. A bad sample raises and changes no weight.

        Efforts may come up to 1024 samples after their predictions, in order. They take effect
        0.1 to 0.25 s later, once it is clear that no contact began. Nothing is learned during a
        contact, or once a standing arm's pose is known.
        """
        effort = self._vector("effort", y)
        time = self._time(x)
        estimator = self._estimator
        if time in self._unlabelled:
            self._unmatched = 0
        else:
            behind = bool(self._unlabelled) and time < next(reversed(self._unlabelled))
            self._unmatched = self._unmatched + 1 if behind else 0
            if self._unmatched > 1:  # once, it is a recording that starts again
                raise SampleError(f"the effort at {time} s is too late for its prediction")
            self.predict_one(x)
        estimator.observe(time, self._unlabelled[time], effort)
        del self._unlabelled[time]
        if estimator.state.load.wrong > self._wrong_announcements:
            self._wrong_announcements = estimator.state.load.wrong
            warnings.warn(estimator.state.load.error, stacklevel=2)

    def announce_load(self, mass: float | None = None, com: ArrayLike | None = None) -> None:
        """Say that the load is changing, so that this is no contact.

        Args:
            mass: The whole load at the tip beyond the URDF, in kg. -1 or None if not known.
                A wrong one is corrected from the data, with a warning and an event.
            com: Its centre in the tip frame, in m.
        """
        centre = None if com is None else self._vector("com", com, (3,)).copy()
        mass = Spec(None, "Kilograms.").check("mass", mass)
        if doubt := load_problem(self._estimator.robot, mass, centre, ABSURD):
            raise SampleError(doubt)
        self._estimator.announce(mass, centre)

    def announce_part(self, mass: float | None) -> None:
        """Say which part is now held, so that this is no contact. The learner knows the empty tool.

        Args:
            mass: The part's own mass in kg: 0 for none, and -1 or None if it is not known.
        """
        mass = Spec(None, "Kilograms.").check("mass", mass)
        if doubt := load_problem(self._estimator.robot, mass, None, ABSURD):
            raise SampleError(doubt)
        self._estimator.announce(mass, None, of_part=True)

    def tare(self) -> None:
        """Zero `external_wrench`, as on a force sensor, until the arm moves away from its pose."""
        if not self._estimator.tare():
            raise SampleError("there is nothing to tare yet: learn from 0.2 s of samples first")

    def take_events(self) -> list[Event]:
        """Return what has happened since the last call, in the time of the samples.

        A contact comes twice: as it starts, with None for its `end`, and again once it is over.
        """
        return self._estimator.take_events()

    def feed_forward(
        self,
        positions: ArrayLike,
        velocities: ArrayLike,
        accelerations: ArrayLike,
        *,
        terms: Iterable[str] | None = None,
        payload: Payload | float | None = None,
        gravity: Sequence[float] | None = None,
    ) -> Vector:
        """Return the physical model's torques for a plan: one row a point, or one point alone.

        `terms` are of `inertia`, `gravity`, `friction`, `payload` and `offset`, and must be given.
        Command no `offset`, and no `gravity` to an arm that adds its own. `payload` takes the place
        of the learned load; a number is kilograms at the tip frame's origin. `gravity` is in the
        axes of the link that the arm stands on; a model that was learned on a moving base needs it.
        """
        try:
            plan = np.array([positions, velocities, accelerations], dtype=float)
        except (TypeError, ValueError):
            raise SampleError("a plan needs three arrays of numbers, of one shape") from None
        if plan.ndim not in (2, 3) or plan.shape[-1:] != self._shape:
            raise SampleError(f"a plan needs {self._shape[0]} values a point, not {plan.shape[1:]}")
        points = plan.reshape(3, -1, *self._shape)
        estimator = self._estimator
        down = estimator.base.gravity_for_plans(gravity, "gravity")
        torques = feed_forward(estimator.physical_model, points, terms, payload, down)
        return torques.reshape(plan[0].shape)

    def reset(self) -> None:
        """Forget everything learned and seen, and return to the URDF."""
        self._estimator.reset()
        self._wrap(self._estimator)

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The modelled joints, in the order of every vector."""
        return self._estimator.robot.names

    @property
    def tip_frame(self) -> str:
        """The link in whose frame `external_wrench` and `payload` are given."""
        return self._estimator.robot.tip_frame

    @property
    def learning(self) -> bool:
        """While False the weights stay. Contact is still detected, and a new load is weighed."""
        return self._estimator.served.learning

    @learning.setter
    def learning(self, learning: bool) -> None:
        self._estimator.set_learning(learning)

    @property
    def optimizer(self) -> Optimizer:
        """The optimizer. Setting it, to an optimizer or a name, keeps what was learned."""
        return self._estimator.served.optimizer

    @optimizer.setter
    def optimizer(self, optimizer: str | Optimizer) -> None:
        self._estimator.use(choose(optimizer))

    @property
    def contact_sensitivity(self) -> float:
        """The divisor of the contact threshold: 2 halves it, and 0 turns detection off."""
        return self._estimator.options.contact_sensitivity

    @contact_sensitivity.setter
    def contact_sensitivity(self, value: float) -> None:
        self._set(contact_sensitivity=value)

    @property
    def payload_mode(self) -> str:
        """`auto`, or `announced`: the load changes only when announced, or by falling off."""
        return self._estimator.options.payload_mode

    @payload_mode.setter
    def payload_mode(self, mode: str) -> None:
        self._set(payload_mode=mode)

    @property
    def load_tolerance(self) -> float:
        """The share of a part's announced mass by which it may be off."""
        return self._estimator.options.load_tolerance

    @load_tolerance.setter
    def load_tolerance(self, value: float) -> None:
        self._set(load_tolerance=value)

    @property
    def wear_threshold(self) -> float:
        """The relative rise of a joint's friction that is warned of; 0 turns all warnings off."""
        return self._estimator.options.wear_threshold

    @wear_threshold.setter
    def wear_threshold(self, value: float) -> None:
        self._set(wear_threshold=value)

    @property
    def wrench_bandwidth(self) -> float:
        """In Hz, of `external_wrench` and `external_torque`; 0 suits it to the noise."""
        return self._estimator.options.wrench_bandwidth

    @wrench_bandwidth.setter
    def wrench_bandwidth(self, value: float) -> None:
        self._set(wrench_bandwidth=value)

    @property
    def wrench_frame(self) -> str:
        """The link along whose axes `external_wrench` is given; empty for `tip_frame`."""
        return self._estimator.options.wrench_frame

    @wrench_frame.setter
    def wrench_frame(self, link: str) -> None:
        self._set(wrench_frame=link)

    @property
    def ready(self) -> bool:
        """Whether every joint has moved enough for the model to be trusted where the arm works."""
        return self._estimator.health.ready

    @property
    def urdf_torque(self) -> Vector:
        """What the URDF alone gives for the latest sample."""
        return self._estimator.latest.urdf.copy()

    @property
    def stddev(self) -> Vector:
        """The expected standard deviation of the latest prediction's residual, in Nm."""
        return self._estimator.stddev()

    @property
    def contact(self) -> bool:
        """Whether something touched the arm at the latest `learn_one`. Not a safety function."""
        return self._estimator.contact

    @property
    def external_torque(self) -> Vector:
        """The torque that the surroundings exert on each joint, in Nm."""
        return self._estimator.external_torque()

    @property
    def external_wrench(self) -> Vector:
        """The force (N) and moment (Nm) that act on the tip from outside, along `wrench_frame`."""
        return self._estimator.wrench().value.copy()

    @property
    def external_wrench_stddev(self) -> Vector:
        """The standard deviation of each part of `external_wrench`."""
        return self._estimator.wrench().stddev.copy()

    @property
    def payload(self) -> Payload:
        """The load at the tip beyond the URDF."""
        return self._estimator.payload

    def _set(self, **options: Any) -> None:
        self._estimator.options = dataclasses.replace(self._estimator.options, **options)

    def _time(self, x: Sample) -> float:
        try:
            time, _, _ = x
            return float(time)
        except (TypeError, ValueError):
            raise SampleError(f"x must be a Sample(time, position, velocity), not {x!r}") from None

    def _vector(self, name: str, values: ArrayLike, shape: tuple[int, ...] = ()) -> Vector:
        try:
            vector: Vector = np.asarray(values, np.float64)
        except (TypeError, ValueError):
            raise SampleError(f"{name} must be numbers, not {values!r}") from None
        if vector.shape != (shape or self._shape):
            raise SampleError(f"{name} must have shape {shape or self._shape}, not {vector.shape}")
        return vector


def estimator_of(learner: ArmLearner) -> Estimator:
    """Return what is behind a learner."""
    return learner._estimator


def learner_of(estimator: Estimator) -> ArmLearner:
    """Put the public face on an estimator."""
    learner = ArmLearner.__new__(ArmLearner)
    learner._wrap(estimator)
    return learner
