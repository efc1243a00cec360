import numpy as np
import pinocchio as pin
import pytest

from benchmarks.recordings import Recording
from benchmarks.robots import chain
from benchmarks.scenarios import Rig, run
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.errors import SettingError, UrdfError
from test.messages import JOINTS


def test_the_bundled_panda_has_the_references_inverse_dynamics(real):
    reference = pin.buildModelFromUrdf(str(Recording("panda-urdf/panda.urdf").path))
    robot = Robot(Urdf("panda"))
    for state in robot.typical_states(50):
        expected = pin.rnea(reference, reference.createData(), *np.pad(state, ((0, 0), (0, 2))))
        np.testing.assert_allclose(robot.torque(*state), expected[:7], atol=1e-9)
    np.testing.assert_array_equal(robot.upper, reference.upperPositionLimit[:7])


def test_fingers_are_locked_and_the_tip_is_the_tool():
    robot = Robot(Urdf("panda"))
    assert (list(robot.names), robot.tip_frame) == (JOINTS, "panda_hand_tcp")
    with pytest.raises(SettingError, match="Did you mean 'panda_link8'"):
        Robot(Urdf("panda"), tip_frame="panda_link8x")


def test_a_mimic_pair_at_the_end_is_a_gripper_whatever_its_names():
    urdf = chain(5).replace('<child link="link5"/>', '<child link="link5"/><mimic joint="joint4"/>')
    assert Urdf(urdf).arm_joints == ("joint1", "joint2", "joint3")


@pytest.mark.parametrize("effort", [0.0, 1e5])
def test_placeholder_effort_limits_give_way_to_the_links_weight(effort):
    result = run(ArmLearner(chain(6, effort=effort)), Rig(chain(6)).arm(20.0).readings())
    assert result.rmse(15.0) < 0.2 * result.rmse(15.0, of="urdf_error")


def test_a_joint_with_placeholder_position_limits_may_turn_on():
    learner = ArmLearner(chain(1).replace('lower="-2.0" upper="2.0"', 'lower="-1e16" upper="1e16"'))
    first, later = (learner.predict_one(Sample(t, [20 * np.pi * t])) for t in (0.0, 1.0))
    np.testing.assert_allclose(later, first, atol=1e-9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_urdf_may_be_saved_in_any_unicode_encoding(tmp_path, encoding):
    (tmp_path / "arm.urdf").write_text(chain(2), encoding=encoding)
    assert Urdf(tmp_path / "arm.urdf").arm_joints == ("joint1", "joint2")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("absent.urdf", "No such file"),
        ("<robot", "not XML"),
        ("<sdf/>", "not a URDF"),
        ('<robot xmlns:x="http://ros.org/wiki/xacro"><x:include/></robot>', "is xacro"),
        ('<robot name="a"><link name="b"/></robot>', "no revolute"),
        (chain(2).replace('<link name="link0"/>', ""), "not valid"),
        (chain(["floating", "revolute"]), "fixed base"),
        (chain(2, mass=0.0), "no mass"),
        (chain(2).replace('mass value="10.0', 'mass value="-1'), "bad mass '-1' in link 'link1'"),
        (chain(2).replace('mass value="10.0', 'mass value="10,0'), "bad mass '10,0'"),
        (chain(2).replace('axis xyz="0 1 0', 'axis xyz="0 0 0'), "'joint2' an axis of no length"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_urdf_is_refused_with_its_cause(source, cause):
    with pytest.raises(UrdfError, match=cause):
        Urdf(source)
