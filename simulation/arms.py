"""The simulated arms, and their MuJoCo models."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

STEP = 0.001  # s of one simulation step
_BUNDLED_PANDA = Path(__file__).parents[1] / "dense_armor_ros/_robot/panda.urdf"


@dataclass(frozen=True)
class Arm:
    """An arm, and what the simulators need beyond its URDF.

    Attributes:
        file: The URDF's path in the folder that RECORDINGS names; empty for the bundled Panda.
        friction: Coulomb friction of a rigid arm's strongest joint, over its effort limit.
        rotor: The rotor inertia of that joint, in kg m².
        effort_from: Where an elastic arm measures torque: at the `motor`, or at the `link`.
        rated_load: What it is made to carry, in kg.
    """

    name: str
    file: str
    tip: str
    home: tuple[float, ...]
    friction: float = 0.005
    rotor: float = 0.3
    effort_from: str = "link"
    rated_load: float = 3.0

    @property
    def urdf(self) -> Path:
        """Where the URDF is."""
        return Path(os.environ["RECORDINGS"], self.file) if self.file else _BUNDLED_PANDA

    @property
    def at_hand(self) -> bool:
        """Whether the URDF is on this computer."""
        return not self.file or (bool(os.environ.get("RECORDINGS")) and self.urdf.exists())


PANDA = Arm("panda", "", "panda_hand_tcp", (0, -0.1, 0, -2.0, 0, 2.0, 0.8))
TX40 = Arm("tx40", "staubli-tx40/tx40.urdf", "tool0", (0, 0.7, 1.0, 0, 1.0, 0), 0.03, 0.4)
XARM7 = Arm("xarm7", "arms/xarm7.urdf", "link_eef", (0, -0.1, 0, 1.1, 0, 1.2, 0), rated_load=3.5)
UR10 = Arm(
    "ur10",
    "arms/ur10.urdf",
    "tool0",
    (0, -1.3, 1.5, -1.77, -1.57, 0),
    effort_from="motor",
    rated_load=10.0,
)


def chain_model(arm: Arm) -> mujoco.MjModel:
    """Return the chain from the root to the tip, with a body `part` at the tip."""
    robot = ElementTree.parse(arm.urdf).getroot()
    by_child = {joint.find("child").get("link"): joint for joint in robot.findall("joint")}
    chain = set()
    link = arm.tip
    while link in by_child:
        chain.add(by_child[link])
        link = by_child[link].find("parent").get("link")
    for element in list(robot):
        if element.tag not in ("link", "joint"):
            robot.remove(element)
        elif element.tag == "joint" and element not in chain:
            element.set("type", "fixed")
        for child in [c for c in element if c.tag in ("visual", "collision", "mimic", "dynamics")]:
            element.remove(child)
    additions = f"""<more>
        <mujoco><compiler fusestatic="false" balanceinertia="true" boundmass="1e-6"
                          boundinertia="1e-9"/></mujoco>
        <link name="part"/>
        <joint name="grasp" type="fixed"><parent link="{arm.tip}"/><child link="part"/></joint>
    </more>"""
    robot.extend(ElementTree.fromstring(additions))
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(robot, encoding="unicode"))
    model.opt.timestep = STEP
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.body_sameframe[:] = model.body_simple[:] = 0
    return model


def joint_names(model: mujoco.MjModel) -> list[str]:
    """Return the names of the joints that move."""
    return [model.joint(index).name for index in range(model.nv)]


def joint_inertias(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    """Return the diagonal of the mass matrix in the present pose."""
    mujoco.mj_forward(model, data)
    columns = np.zeros((model.nv, model.nv))
    for column, unit in zip(columns, np.eye(model.nv), strict=True):
        mujoco.mj_mulM(model, data, column, unit)
    return columns.diagonal().copy()


def least_jerk(seconds: float) -> np.ndarray:
    """Return, for each step of a move from rest to rest, the share of the way that is done."""
    time = np.linspace(0, 1, round(seconds / STEP))
    return time**3 * (10 - 15 * time + 6 * time**2)
