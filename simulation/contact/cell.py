"""The arm in its cell, with its controller and its log. It can press by any force estimate."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from simulation.contact.arms import STEP, Arm, build

_POSITION_STEP = 1e-5  # rad


class Reading(NamedTuple):
    """One sample and the truth about it. In a log, each field has a row for each sample.

    Attributes:
        announced: The part's mass if the cell announces it with this sample, and else NaN.
        held: The mass of the part that is held.
        force: What acts on the tool from outside, in its axes, without any weight.
        imu: Acceleration and angular velocity.
    """

    time: float
    position: np.ndarray
    velocity: np.ndarray
    effort: np.ndarray
    announced: float
    held: float
    force: np.ndarray
    imu: np.ndarray
    phase: str


def smooth(share: float) -> float:
    """Return how far a move of least jerk has come after that share of its time."""
    return share**3 * (10 - 15 * share + 6 * share * share)


class Cell:
    """Each seed draws other errors of the masses, other friction, and other sensor offsets.

    Attributes:
        listener: Is called with each reading.
        phase, announced: For the readings from now on, and for the next one.
        target, goal: The joint positions that are commanded, and the tool's point.
    """

    def __init__(
        self, arm: Arm, seed: int = 0, rate: int = 125, furnished: bool = True, urdf: str = ""
    ) -> None:
        """Build the cell, and let the arm settle in its home pose."""
        self.arm = arm
        self.rng = rng = np.random.default_rng(seed)
        self.model = model = build(arm, urdf or arm.urdf.read_text("utf-8"), furnished)
        self.dofs = dofs = np.array([model.joint(name).dofadr[0] for name in arm.joints])
        self.part = model.body("part").id
        self.tool = model.body("tool").id
        self._tip = model.site("tip").id
        model.body_mass[model.dof_bodyid[dofs]] *= rng.uniform(0.93, 1.07, len(dofs))
        model.dof_frictionloss[dofs] = arm.coulomb * rng.uniform(0.8, 1.2, len(dofs))
        model.dof_damping[dofs] = arm.viscous
        model.dof_armature[dofs] = arm.armature
        model.dof_solimp[dofs, :2] = 0.99, 0.999  # so that a joint sticks, and does not creep
        model.dof_solref[dofs, 0] = 2 * STEP
        self.offset = rng.normal(0, 3 * arm.noise, len(dofs))
        self.data = mujoco.MjData(model)
        self._plan = mujoco.MjData(model)
        mujoco.mj_setConst(model, self._plan)
        self._kp, self._kd = np.array([arm.kp, arm.kd], float)
        self.target = np.array(arm.home, float)
        self.data.qpos[dofs] = self.target
        mujoco.mj_forward(model, self.data)
        self._down = self.data.site_xmat[self._tip].reshape(3, 3).copy()
        self.goal = self.data.site_xpos[self._tip].copy()
        self._every = round(1 / rate / STEP)
        self._steps = 0
        self.listener: Callable[[Reading], object] | None = None
        self.phase = ""
        self.announced = np.nan
        self._force = np.zeros(3)
        self._jacobian = np.zeros((6, model.nv))
        self.readings: list[Reading] = []
        self.wait(0.3)
        self.readings.clear()

    @property
    def held(self) -> float:
        """The mass of the part in the gripper."""
        return self.model.body_mass[self.part] * self.data.eq_active[0]

    def log(self) -> Reading:
        """Return all readings so far."""
        return Reading(*map(np.array, zip(*self.readings, strict=True)))

    def step(self, target: np.ndarray) -> None:
        """Command those positions for one step."""
        data = self.data
        dofs = self.dofs
        speed = (target - self.target) / STEP
        self.target = target
        data.ctrl[:] = self._kp * target + self._kd * speed + data.qfrc_bias[dofs]
        position = data.qpos[dofs]
        velocity = data.qvel[dofs]
        mujoco.mj_step(self.model, data)
        self._steps += 1
        if self._steps % self._every == 0:
            self.readings.append(self._read(position, velocity))
            self.announced = np.nan
            if self.listener:
                self.listener(self.readings[-1])

    def wait(self, seconds: float) -> None:
        """Stand still."""
        for _ in range(round(seconds / STEP)):
            self.step(self.target)

    def servo(self, point: ArrayLike) -> None:
        """Command a point of the tool for one step."""
        self.goal = np.array(point, float)
        self.step(self._toward(self.target, self.goal))

    def move_joints(self, goal: ArrayLike, seconds: float) -> None:
        """Move in a straight line of the joints."""
        start = self.target
        count = round(seconds / STEP)
        for index in range(1, count + 1):
            self.step(start + (np.asarray(goal) - start) * smooth(index / count))

    def move_to(self, point: ArrayLike, seconds: float) -> None:
        """Make such a move that ends with the tool down at `point`."""
        pose = np.array(self.arm.home, float)
        for _ in range(60):
            pose += 0.3 * (self._toward(pose, point) - pose)
        self.move_joints(pose, seconds)
        self.goal = np.array(point, float)

    def line(self, offset: ArrayLike, seconds: float) -> None:
        """Move the tool in a straight line."""
        start = self.goal
        count = round(seconds / STEP)
        for index in range(1, count + 1):
            self.servo(start + np.asarray(offset) * smooth(index / count))

    def upward_force(self) -> float:
        """Return what the sensor at the wrist reads."""
        return self.data.site_xmat[self._tip][6:9] @ self._force

    def press(
        self,
        newtons: float,
        seconds: float,
        path: Callable[[float], ArrayLike] = lambda _: (0, 0),
        sensor: Callable[[], float] | None = None,
    ) -> None:
        """Press down under admittance control. `path` takes 0 to 1, and moves the tool sideways."""
        start = self.goal
        count = round(seconds / STEP)
        read = sensor or self.upward_force
        for index in range(1, count + 1):
            height = self.goal[2] + STEP * np.clip(6e-4 * (read() - newtons), -0.02, 0.02)
            self.servo([*(start[:2] + path(index / count)), height])

    def lay_part(self, position: ArrayLike, mass: float) -> None:
        """Put a part of that mass there."""
        model = self.model
        model.body_inertia[self.part] *= mass / model.body_mass[self.part]
        model.body_mass[self.part] = mass
        mujoco.mj_setConst(model, self._plan)
        self.data.qpos[-7:] = [*position, 1, 0, 0, 0]
        self.data.qvel[-6:] = 0

    def grip(self) -> None:
        """Fix the part to the tool, where it is."""
        data = self.data
        inverse, relative = np.zeros((2, 4))
        mujoco.mju_negQuat(inverse, data.xquat[self.tool])
        mujoco.mju_mulQuat(relative, inverse, data.xquat[self.part])
        shift = (data.xpos[self.part] - data.xpos[self.tool]) @ data.xmat[self.tool].reshape(3, 3)
        self.model.eq_data[0, :11] = [0, 0, 0, *shift, *relative, 1]
        data.eq_active[0] = 1

    def release(self) -> None:
        """Let go of the part."""
        self.data.eq_active[0] = 0

    def _read(self, position: np.ndarray, velocity: np.ndarray) -> Reading:
        model = self.model
        data = self.data
        dofs = self.dofs
        arm = self.arm
        acceleration = (data.qvel[dofs] - velocity) / STEP
        # The controller's damping is integrated implicitly.
        effort = data.qfrc_actuator[dofs] - self._kd * acceleration * STEP
        if arm.geared < 1:  # a sensor behind the gear sees no rotor, and little friction
            dry = np.zeros(model.nv)
            rows = data.efc_type == mujoco.mjtConstraint.mjCNSTR_FRICTION_DOF
            dry[data.efc_id[rows]] = data.efc_force[rows]
            effort += (1 - arm.geared) * (dry[dofs] - model.dof_damping[dofs] * data.qvel[dofs])
            effort -= model.dof_armature[dofs] * acceleration
        noise = self.rng.normal(size=(2, len(dofs)))
        effort += self.offset + arm.noise * noise[0]
        weight = (model.body_mass[self.tool] + self.held) * data.sensordata[6:9]
        self._force = weight - data.sensordata[:3]
        return Reading(
            data.time,
            np.round(position / _POSITION_STEP) * _POSITION_STEP,
            velocity + 0.001 * noise[1],
            np.round(effort / arm.effort_step) * arm.effort_step,
            self.announced,
            self.held,
            self._force,
            data.sensordata[9:15].copy(),
            self.phase,
        )

    def _toward(self, pose: np.ndarray, point: ArrayLike) -> np.ndarray:
        """Take one Newton step of inverse kinematics, with the tool pointing down."""
        model = self.model
        plan = self._plan
        plan.qpos[self.dofs] = pose
        mujoco.mj_kinematics(model, plan)
        mujoco.mj_comPos(model, plan)
        mujoco.mj_jacSite(model, plan, self._jacobian[:3], self._jacobian[3:], self._tip)
        rotation = self._down @ plan.site_xmat[self._tip].reshape(3, 3).T
        turn = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]] / 2
        jacobian = self._jacobian[:, self.dofs]
        error = np.concatenate((point - plan.site_xpos[self._tip], turn))
        return pose + jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-8 * np.eye(6), error)
