"""`torques export`, read back by the tools that it is for."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from benchmarks.robots import chain
from benchmarks.scenarios import run
from dense_armor_ros import checkpoint
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros._robot.bodies import pseudo_inertia
from dense_armor_ros._robot.links import joints_of
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._tools.export.shared import EXPORTED
from dense_armor_ros._tools.report.figures import UNITS
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault, SyntheticArm
from test.learners import shift

MIXED = chain(["continuous", "prismatic", "revolute"])
ODD = (
    chain(2)
    .replace('"joint1"', '"a &amp; &lt;b&gt;: [c]"')
    .replace(
        "<axis", '<!-- a -- b --><dynamics D="1" friction=\'0.5\' damping="3"></dynamics><axis'
    )
    .replace('<link name="tool0"/>', '<link name="tool0"><sensor:x/></link>')
    .replace('0.01 0.325"', '0.01 0.325" rpy="0.3 0.2 0.1"')
    .replace("\n", "\r\n")
)
MASSLESS = re.sub(r'(<link name="\w+")>.*?</link>', r"\1/>", chain(3), flags=re.DOTALL)
ARMS = {  # the learner's URDF, the true one, and the seconds that it has seen
    "panda": ("panda", "panda", 6.0),
    "untaught": ("panda", "panda", 0.1),
    "one": (chain(1), chain(1), 3.0),
    "fourteen": (chain(14), chain(14), 2.0),
    "mixed": (MIXED, MIXED, 3.0),
    "odd": (ODD, ODD, 3.0),
    "massless": (MASSLESS, chain(3), 3.0),
    "massless and untaught": (MASSLESS, chain(3), 0.1),
}


@pytest.fixture(scope="module", params=ARMS)
def arm(request, tmp_path_factory):
    """A checkpoint, its learner, its robot, and a plan."""
    urdf, true, seconds = ARMS[request.param]
    learner, path = ArmLearner(urdf), tmp_path_factory.mktemp("arm") / "arm.npz"
    faults = [Fault("payload", 0.0, 0.5)]
    run(learner, SyntheticArm(true, 10.0, 50.0, seconds / 10.0, faults=faults).readings())
    checkpoint.save(learner, path)
    robot = estimator_of(learner).robot
    return path, learner, robot, robot.typical_states(8).swapaxes(0, 1)


def exported(torques, path, suffix):
    assert "does not hold" in torques("export", path, "--out", f"out.{suffix}").out
    return Path(f"out.{suffix}").read_bytes().decode()


def drives(torques, path):
    joints = list(yaml.safe_load(exported(torques, path, "yaml"))["joints"].values())
    return {key: np.array([joint[key] for joint in joints]) for key in joints[0]}


def test_the_urdf_and_the_yaml_give_our_torques_by_the_manuals_equation(torques, arm):
    path, learner, robot, (q, v, a) = arm
    theirs, p = Robot(Urdf(exported(torques, path, "urdf"))), drives(torques, path)
    rigid, old = (
        np.array([each.torque(*state).copy() for state in zip(q, v, a, strict=True)])
        for each in (theirs, robot)
    )
    other = v[:, [*range(robot.size - 2), -1, -2][: robot.size]]
    friction = (
        p["curve_breakaway"] * np.tanh(v / 0.005)
        + (p["curve_sharp"] + p["curve_load"] * abs(old)) * np.tanh(v / 0.03)
        + p["curve_soft"] * np.tanh(v / 0.25)
        + p["curve_viscous"] * v
        + p["coupled_coulomb"] * np.tanh(other / 0.03)
        + p["coupled_viscous"] * other
    )
    offset = p["offset"] + p["spring"] * (q - p["middle"])
    whole = rigid + p["rotor_inertia"] * a + friction + offset
    spring = yaml.safe_load(exported(torques, path, "yaml"))["counterbalance"]
    joint = robot.names.index(spring["joint"])
    angles = np.outer(q[:, joint], [1, 2, 3, 4])
    whole[:, joint] += np.sin(angles) @ spring["sines"] + np.cos(angles) @ spring["cosines"]
    np.testing.assert_allclose(whole, learner.feed_forward(q, v, a, terms=GROUPS), atol=1e-5)
    np.testing.assert_allclose(theirs.model.friction, p["coulomb"], atol=1e-8)
    np.testing.assert_allclose(theirs.model.damping, p["viscous"], atol=1e-8)
    for link in (link for joint in joints_of(theirs) for link in joint.links):
        assert (
            not link.parameters.any() or np.linalg.eigvalsh(pseudo_inertia(link.parameters))[0] > 0
        )


def test_the_urdf_keeps_all_else(torques, arm):
    def rest(text):
        ours = r"<inertial>.*?</inertial>|<dynamics.*?(/>|</dynamics>)|\s"
        return re.sub(ours, "", text, flags=re.DOTALL).replace('"></link>', '"/>')

    before, after = arm[2].urdf.text, exported(torques, arm[0], "urdf")
    assert rest(after) == rest(before + EXPORTED)
    assert after.count('D="1"') == before.count('D="1"')


def test_mujoco_gives_our_torques(torques, arm):
    mujoco = pytest.importorskip("mujoco")
    path, learner, robot, plan = arm
    model, p = mujoco.MjModel.from_xml_string(exported(torques, path, "xml")), drives(torques, path)
    assert tuple(model.joint(index).name for index in range(model.njnt)) == robot.names
    np.testing.assert_allclose(model.dof_frictionloss, p["coulomb"], atol=1e-8)
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    data = mujoco.MjData(model)
    for q, v, a in plan.swapaxes(0, 1):
        data.qpos[:], data.qvel[:], data.qacc[:] = q, v, a
        mujoco.mj_inverse(model, data)
        ours = learner.feed_forward(q, v, a, terms=["inertia", "gravity", "payload"])
        np.testing.assert_allclose(data.qfrc_inverse, ours + p["viscous"] * v, atol=1e-3)


def test_the_report_takes_any_arm(torques, arm):
    path, learner, *_ = arm
    joints = torques.json("report", path)["joints"]
    assert tuple(joints) == learner.joint_names
    assert all(0 < own[name]["stddev"] < np.inf for own in joints.values() for name in UNITS)
    assert learner.joint_names[0] in torques("report", path).out
    assert "No joint stands out" in torques("report", path, path).out


def test_the_flange_load_is_the_hand_and_the_payload_together(torques):
    learner = ArmLearner()
    shift(learner, "load", [1.0, 0.0, 0.0, 0.0, 0.001, 0.0, 0.001, 0.0, 0.0, 0.001])
    checkpoint.save(learner, "arm.npz")
    found = yaml.safe_load(exported(torques, "arm.npz", "yaml"))["flange_load"]
    franka, ur = found["franka_set_load"], found["ur_set_payload"]
    sideways = 0.73 * 0.01 * 0.5**0.5  # the hand is turned by 45 degrees
    centre = np.array([-sideways, sideways, 0.73 * 0.03 + 0.03 * 0.0584 + 0.1034]) / 1.76
    assert found["frame"] == "panda_link8"
    assert franka["mass"] == ur["mass"] == pytest.approx(1.76)
    np.testing.assert_allclose(franka["center_of_mass"], centre, atol=1e-8)
    assert list(ur["center_of_gravity"].values()) == franka["center_of_mass"]
    assert franka["load_inertia"][8] == pytest.approx(0.0027, rel=0.03)


def test_the_first_format_is_exported(torques):
    assert Urdf(exported(torques, Path(__file__).parent / "data/format_1.npz", "urdf")).arm_joints


def test_mistakes_get_one_message_and_change_no_file(torques):
    checkpoint.save(ArmLearner(chain(1)), "arm.xml")
    Path("old.urdf").write_text("precious")
    assert "would overwrite the checkpoint" in torques.error(
        "export", "arm.xml", "--out", "arm.xml"
    )
    assert "must end in one of .urdf" in torques.error("export", "arm.xml", "--out", "arm.sdf")
    assert "cannot read" in torques.error("export", "absent.npz", "--out", "old.urdf", "--force")
    assert Path("old.urdf").read_text() == "precious"
    assert checkpoint.load("arm.xml").joint_names == ("joint1",)


def test_set_load_can_leave_the_end_effector_to_desk_and_ur_gets_the_inertia(torques):
    shift(learner := ArmLearner(), "load", [1.0, 0.0, 0.0, 0.0, 0.001, 0.0, 0.001, 0.0, 0.0, 0.002])
    checkpoint.save(learner, "arm.npz")
    found = yaml.safe_load(exported(torques, "arm.npz", "yaml"))["flange_load"]
    beyond, whole = found["franka_set_load_beyond_end_effector"], found["franka_set_load"]
    assert list(found)[1] == "franka_set_load_beyond_end_effector"
    assert [beyond["mass"], *beyond["center_of_mass"]] == pytest.approx([1, 0, 0, 0.1034], abs=1e-3)
    assert beyond["load_inertia"][8] == pytest.approx(0.002, abs=1e-4)
    for request in found["ur_set_payload_with_inertia"], found["ur_msgs_3_set_payload"]["payload"]:
        assert [request[key] for key in ("ixx", "ixy", "ixz")] == whole["load_inertia"][:3]


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_a_urdf_in_another_encoding_is_exported_as_what_it_says(torques, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n' + chain(2).replace("joint2", "épaule")
    Path("arm.urdf").write_text(text, encoding=encoding)
    checkpoint.save(ArmLearner("arm.urdf"), "arm.npz")
    exported(torques, "arm.npz", "urdf")
    assert ElementTree.parse("out.urdf").find("joint[@name='épaule']/dynamics") is not None
