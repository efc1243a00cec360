import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest

from benchmarks.recordings import Recording
from benchmarks.robots import chain
from benchmarks.scenarios import Rig, run
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.outline import outline
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._robot.visuals import root_link, with_visuals
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.errors import SettingError, UrdfError
from test.messages import JOINTS


def ending_with(*parts, joints=2):
    return chain(joints).replace("</robot>", "".join(parts) + "</robot>")


def attached(link, parent, height=0.1, kind="fixed"):
    return f"""<link name="{link}"/><joint name="to_{link}" type="{kind}">
      <parent link="{parent}"/><child link="{link}"/><origin xyz="0 0 {height}"/>
      <limit lower="0" upper="1" effort="1" velocity="1"/></joint>"""


def branch(name, parent, length):
    links = [parent, *(f"{name}{index}" for index in range(length))]
    return "".join(attached(b, a, kind="revolute") for a, b in itertools.pairwise(links))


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


@pytest.mark.parametrize("lengths", [(1, 1), (3, 3, 2), (4, 4, 4, 4)])
def test_short_branches_at_the_end_are_fingers_that_a_user_may_still_name(lengths):
    fingers = (branch(name, "tool0", n) for name, n in zip("abcd", lengths, strict=False))
    urdf = Urdf(ending_with(*fingers, joints=6))
    assert urdf.arm_joints == Urdf(chain(6)).arm_joints
    assert len(urdf.moving_joints) == 6 + sum(lengths)
    assert Robot(urdf, [*urdf.arm_joints, "to_a0"]).names[-1] == "to_a0"


def test_arms_on_a_torso_are_no_fingers():
    urdf = Urdf(ending_with(branch("l", "tool0", 6), branch("r", "tool0", 6), joints=3))
    assert len(urdf.arm_joints) == 15


@pytest.mark.parametrize(
    ("parts", "tip"),
    [
        ([attached("a_frame", "tool0", 0)], "tool0"),
        ([attached("torch", "tool0"), attached("nozzle", "torch")], "nozzle"),
        ([attached("hand", "tool0"), attached("finger", "hand", kind="prismatic")], "hand"),
        ([attached("wrist_camera", "tool0")], "tool0"),
        ([attached("my_tcp", "tool0"), attached("guard", "tool0", 0.2)], "my_tcp"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_tip_is_at_the_end_of_the_tool(parts, tip):
    assert Robot(Urdf(ending_with(*parts))).tip_frame == tip


@pytest.mark.parametrize(
    ("link", "joint"), [("link3", "joint3"), ("link0", "joint1"), ("link8", "joint8")]
)
def test_a_link_may_have_the_name_of_a_joint(link, joint):
    panda = Urdf("panda")
    urdf = Urdf(panda.text.replace(f'"panda_{link}"', f'"panda_{joint}"'))
    assert Robot(urdf).moves_like(Robot(panda))
    assert Robot(urdf).tip_frame == "panda_hand_tcp"


@pytest.mark.parametrize(
    "text",
    [
        '\n\n<?xml version="1.0"?>\n' + chain(2),
        chain(2).replace("<robot", '<robot xmlns="http://www.ros.org"'),
        chain(2).replace("absent", "R&D"),
        ending_with('<gazebo><sensor:camera name="eye"/><script>a</script></gazebo>'),
        ending_with('<!---- a -- b <joint type="floating"/> ---->'),
        chain(2).replace('"tool0"/>', '"tool0"><inertial><mass value="0"/></inertial></link>', 1),
    ],
    ids=["blank", "xmlns", "ampersand", "prefix", "comment", "no inertia and no mass"],
)
def test_what_ros_takes_is_read_and_kept_as_written(text, tmp_path, capfd):
    (tmp_path / "arm.urdf").write_text(text)
    urdf = Urdf(tmp_path / "arm.urdf")
    assert urdf.text == Urdf(urdf.text).text == text.lstrip()
    assert Robot(urdf).moves_like(Robot(Urdf(chain(2))))
    assert not capfd.readouterr().err


def test_the_outline_gives_each_elements_place():
    text = '<a>\r\n<!-- <b> -- --><b x="é>"/>\n <b>\n<c/></b ></a>'
    assert [text[b.span] for b in outline(text).iter("b")] == ['<b x="é>"/>', "<b>\n<c/></b >"]


def test_an_arm_without_masses_gets_an_effort_limit_from_its_reach():
    text = re.sub("<inertial>.*?</inertial>", "", Urdf("panda").text, flags=re.DOTALL)
    assert (Urdf(text).massless, Urdf("panda").massless) == (True, False)
    assert list(Robot(Urdf(text)).effort_limit) == [87] * 4 + [12] * 3
    unlimited = Robot(Urdf(re.sub('effort="[^"]*"', 'effort="0"', text)))
    assert ((unlimited.effort_limit > 12) & (unlimited.effort_limit < 87)).all()


def test_too_many_joints_for_one_learner_are_refused():
    with pytest.raises(SettingError, match="500 joints are over the 48"):
        ArmLearner(chain(500))
    assert Robot(Urdf(chain(500)), ["joint1", "joint2"]).size == 2


@pytest.mark.parametrize("effort", [0.0, 1e5])
def test_placeholder_effort_limits_give_way_to_the_links_weight(effort):
    result = run(ArmLearner(chain(6, effort=effort)), Rig(chain(6)).arm(20.0).readings())
    assert result.rmse(15.0) < 0.2 * result.rmse(15.0, of="urdf_error")


def test_a_joint_with_placeholder_position_limits_may_turn_on():
    learner = ArmLearner(chain(1).replace('lower="-2.0" upper="2.0"', 'lower="-1e16" upper="1e16"'))
    first, later = (learner.predict_one(Sample(t, [20 * np.pi * t])) for t in (0.0, 1.0))
    np.testing.assert_allclose(later, first, atol=1e-9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "windows-1252"])
def test_a_urdf_may_be_saved_in_any_usual_encoding(tmp_path, encoding):
    declared = "" if "utf" in encoding else f'<?xml version="1.0" encoding="{encoding}"?>'
    text = declared + chain(2).replace("joint2", "épaule")
    (tmp_path / "arm.urdf").write_text(text, encoding=encoding)
    assert Urdf(tmp_path / "arm.urdf").arm_joints == ("joint1", "épaule")
    assert Urdf(tmp_path / "arm.urdf").text == text


def test_a_urdf_that_names_another_encoding_than_it_has_is_refused(tmp_path):
    text = '<?xml version="1.0" encoding="utf-8"?>' + chain(2)
    (tmp_path / "arm.urdf").write_text(text, encoding="utf-16")
    with pytest.raises(UrdfError, match="encoding that its first line names"):
        Urdf(tmp_path / "arm.urdf")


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
        (chain(2)[:-20], "not valid"),
        (chain(2).replace("</inertial>", "", 1), "not valid"),
        (chain(2).replace("</robot>", "<xacro:arm/></robot>"), "is xacro"),
        (chain(2).replace(' effort="25.0"', ""), "not valid.*effort"),
        (chain(2).replace('xyz="0.02 0.01', 'xyz="0.02, 0.01,'), "<inertial> in link 'link1'"),
        (chain(2).replace(' ixy="0"', ""), "<inertial> in link 'link1'.*ixy"),
        (chain(2).replace("<mass", "<weight"), "<inertial> in link 'link1'.*mass"),
        (chain(1001), "over 1000 joints"),
        (ending_with("<a>" * 2000 + "</a>" * 2000), "nested over 64 deep"),
        (ending_with("<a/>" * 50_000), "over 50000 tags"),
        (ending_with("<a " + " ".join(f'a{n}=""' for n in range(101)) + "/>"), "100 attributes"),
        (ending_with(" " * (1 << 20)), "over 1 MiB"),
        (chain(2).replace('mass value="10.0', 'mass value="-1'), "bad mass '-1' in link 'link1'"),
        (chain(2).replace('mass value="10.0', 'mass value="10,0'), "bad mass '10,0'"),
        (chain(2).replace('axis xyz="0 1 0', 'axis xyz="0 0 0'), "'joint2' an axis of no length"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_urdf_is_refused_with_its_cause(source, cause, capfd):
    with pytest.raises(UrdfError, match=cause):
        Urdf(source)
    assert not capfd.readouterr().err


def test_a_urdf_without_visuals_gets_shapes_and_keeps_its_dynamics():
    bare = Urdf("panda")
    visible = Urdf(with_visuals(bare))
    links = ElementTree.fromstring(visible.text).findall("link[visual]")
    assert {"panda_link0", "panda_link4", "panda_hand"} <= {link.get("name") for link in links}
    assert visible.model == bare.model
    assert root_link(bare) == "panda_link0"
    assert with_visuals(visible) == visible.text
