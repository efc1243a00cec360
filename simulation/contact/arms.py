"""The arms of the cell, and its MuJoCo model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from xml.etree import ElementTree

import mujoco
import numpy as np

from simulation import arms

STEP = 0.002  # s
HOLE = np.array([0.45, -0.35])
HOLE_DEPTH = 0.03
PART = 0.02  # m: half a part's height
_PEG = 0.01  # m: half the tool's width
_SENSORS = [
    ("FORCE", "wrist"),
    ("TORQUE", "wrist"),
    ("ACCELEROMETER", "centre"),
    ("ACCELEROMETER", "imu"),
    ("GYRO", "imu"),
]

Values = tuple[float, ...]


@dataclass(frozen=True)
class Arm(arms.Arm):
    """An arm under PD control, with friction that sticks and a tool that its URDF lacks.

    Attributes:
        noise: Of the effort, in Nm.
        geared: The share of the gears' friction that shows in the effort; 1 for motor torque.
        imu_link: A link that bears an IMU.
    """

    joints: tuple[str, ...] = ()
    kp: Values = ()
    kd: Values = ()
    coulomb: Values = ()
    viscous: Values = ()
    armature: Values = ()
    noise: float = 0.04
    tool_mass: float = 0.15
    tool_length: float = 0.04
    geared: float = 0.25
    effort_step: float = 0.001
    imu_link: str = ""


PANDA = Arm(
    "panda",
    "",
    "panda_hand_tcp",
    (0, -0.3, 0, -2.2, 0, 1.9, 0.785),
    joints=tuple(f"panda_joint{number}" for number in range(1, 8)),
    kp=(3000, 3000, 3000, 2500, 800, 800, 400),
    kd=(120, 120, 120, 90, 20, 20, 10),
    coulomb=(1.5, 1.5, 1.2, 1.5, 0.8, 0.5, 0.6),
    viscous=(1, 1, 1, 1, 0.5, 0.5, 0.5),
    armature=(0.3, 0.3, 0.3, 0.3, 0.1, 0.1, 0.1),
)
UR5 = Arm(
    "ur5",
    "arms/ur5.urdf",
    "tool0",
    (-0.2, -1.57, 1.57, -1.57, -1.57, 0),
    joints=(
        *("shoulder_pan_joint", "shoulder_lift_joint", "elbow_joint"),
        *("wrist_1_joint", "wrist_2_joint", "wrist_3_joint"),
    ),
    kp=(20000, 20000, 15000, 3000, 3000, 3000),
    kd=(500, 500, 300, 50, 50, 50),
    coulomb=(7, 8, 7, 2, 2, 2),
    viscous=(12, 12, 12, 3, 3, 3),
    armature=(1.5, 1.5, 1.5, 0.25, 0.25, 0.25),
    noise=0.3,
    tool_mass=0.95,
    tool_length=0.16,
    geared=1.0,
    effort_step=0.02,
)
UR10 = replace(
    UR5,
    name="ur10",
    file="arms/ur10.urdf",
    home=(-0.25, -1.8, 2.1, -1.87, -1.57, 0),
    coulomb=(12, 13, 8, 2.5, 2.5, 2.5),
)
XARM7 = replace(
    PANDA,
    name="xarm7",
    file="arms/xarm7.urdf",
    tip="link_eef",
    home=(0, -0.1, 0, 1.1, 0, 1.2, 0),
    joints=tuple(f"joint{number}" for number in range(1, 8)),
    tool_length=0.12,
)


def build(arm: Arm, urdf: str, furnished: bool) -> mujoco.MjModel:
    """Return the arm with its tool and a loose part; if `furnished`, also a table and a hole."""
    spec = mujoco.MjSpec.from_string(_bare(urdf, arm.joints))
    spec.option.timestep = STEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    box = {"type": mujoco.mjtGeom.mjGEOM_BOX, "friction": [0.3, 0.005, 0.0001]}
    _add_tool(spec, arm, box["friction"])
    if furnished:
        spec.worldbody.add_geom(size=[1, 1, 0.05], pos=[0, 0, -0.05], conaffinity=3, **box)
        for side in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
            place = [*(HOLE + side * (_PEG + 0.0202)), HOLE_DEPTH / 2]
            size = [0.02, 0.02, HOLE_DEPTH / 2]
            spec.worldbody.add_geom(size=size, conaffinity=1, pos=place, **box)
    part = spec.worldbody.add_body(name="part", pos=[0.9, 0.9, PART], gravcomp=float(not furnished))
    part.add_freejoint()
    part.add_geom(size=[0.03, 0.03, PART], mass=1, contype=2, conaffinity=0, **box)
    spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        name1="tool",
        name2="part",
        active=False,
        solref=[0.01, 1],
    )
    for name, kp, kd in zip(arm.joints, arm.kp, arm.kd, strict=True):
        drive = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        drive.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        drive.biasprm[1:3] = -kp, -kd
    return spec.compile()


def _add_tool(spec: mujoco.MjSpec, arm: Arm, friction: list[float]) -> None:
    length = arm.tool_length
    tool = spec.body(arm.tip).add_body(
        name="tool",
        mass=arm.tool_mass,
        ipos=[0, 0, length / 2],
        inertia=[arm.tool_mass * 1e-3] * 3,
        explicitinertial=True,
    )
    tool.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CAPSULE,
        size=[_PEG, 0.025, 0],
        pos=[0, 0, length - 0.025 - _PEG],
        contype=1,
        conaffinity=0,
        friction=friction,
        priority=1,
        solref=[-2500, -30],  # of rubber, since a hard tip chatters
        solimp=[0.4, 0.4, 0.001, 0.5, 2],
    )
    for name, height in (("wrist", 0), ("centre", length / 2), ("tip", length)):
        tool.add_site(name=name, pos=[0, 0, height])
    spec.body(arm.imu_link or "world").add_site(name="imu")
    for kind, site in _SENSORS:
        sensor = getattr(mujoco.mjtSensor, f"mjSENS_{kind}")
        spec.add_sensor(type=sensor, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site)


def _bare(urdf: str, moving: tuple[str, ...]) -> str:
    """Return the URDF without meshes, and with all other joints fixed."""
    robot = ElementTree.fromstring(urdf)
    for element in list(robot):
        if element.tag not in ("link", "joint"):
            robot.remove(element)
        elif element.tag == "joint" and element.get("name") not in moving:
            element.set("type", "fixed")
        for child in [each for each in element if each.tag in ("visual", "collision", "mimic")]:
            element.remove(child)
    options = {"balanceinertia": "true", "boundmass": "1e-6", "boundinertia": "1e-9"}
    ElementTree.SubElement(
        ElementTree.SubElement(robot, "mujoco"), "compiler", fusestatic="false", **options
    )
    return ElementTree.tostring(robot, encoding="unicode")
