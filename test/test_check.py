"""`torques check`, and the parameter `joints`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from benchmarks.recordings import BAG, GEN3_SENSOR, PANDA_50HZ, TOUCHES, TX40
from benchmarks.robots import chain
from benchmarks.scenarios import HEAVY, Rig
from dense_armor_ros._cli.main import main
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._storage.params_file import read_params
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._stream.setup.survey import Survey
from test.messages import JOINTS
from test.params import params


@pytest.fixture
def check(torques, capsys):
    def run(*arguments):
        code = main(["check", *map(str, arguments), "--json"])
        result = json.loads(capsys.readouterr().out)
        assert code == bool(result["findings"])
        return {f["cause"]: f["message"] for f in result["findings"]}, result["parameters"]

    return run


def write(names, readings, spoil=lambda effort: effort):
    header = ["time", *(f"{n}/{f}" for f in ("position", "velocity", "effort") for n in names)]
    table = [np.r_[r[0], r[1], r[2], spoil(r[3])] for r in readings]
    np.savetxt("arm.csv", table, delimiter=",", header=",".join(header), comments="")
    return "arm.csv"


@pytest.mark.parametrize("recording", [BAG, PANDA_50HZ, TX40, GEN3_SENSOR], ids=lambda r: r.file)
def test_nothing_is_wrong_with_a_real_arm(real, check, recording):
    assert check(recording.path, "--urdf", recording.settings().urdf) == ({}, {})


def test_only_check_says_that_a_standing_arm_moves_too_little(real, check, torques):
    assert list(check(TOUCHES[0].path)[0]) == ["motion"]
    assert torques.json("replay", TOUCHES[0].path)["warnings"] == []


@pytest.mark.parametrize("gravity", [(0, 0, 0), (9.81, 0, 0), (1.0, -1.0, -9.7)])
def test_a_wrong_gravity_is_mended(check, readings, gravity):
    findings, mended = check(write(JOINTS, readings[:750]), *params(gravity=gravity))
    assert (list(findings), mended) == (["gravity"], {"gravity": [0.0, 0.0, -9.81]})


def test_currents_on_a_ceiling_are_mended_together(check):
    Path("arm.urdf").write_text(HEAVY.urdf)
    amperes = np.array([12.0, 12.0, -10.0, 8.0, 8.0, 8.0])
    recording = write(Urdf(HEAVY.urdf).arm_joints, HEAVY.arm(30).readings(), lambda e: e / amperes)
    options = recording, "--urdf", "arm.urdf", *params(gravity=(0, 0, 9.81))
    findings, mended = check(*options, "--out", "p.yaml")
    assert list(findings) == ["gravity", "effort_scale"]
    doubted = findings["effort_scale"].partition("cannot tell the scale of")[2]
    told = [f"joint{number}" not in doubted for number in range(1, 7)]
    assert told[1:3] == [True, True]
    np.testing.assert_allclose(np.array(mended["effort_scale"])[told], amperes[told], rtol=0.15)
    assert (np.sign(mended["effort_scale"]) == np.sign(amperes)).all()
    np.testing.assert_allclose(mended["effort_scale"], amperes, rtol=0.5)
    assert "# The data cannot tell the scale of" in Path("p.yaml").read_text()
    written = read_params("p.yaml") | {
        "effort_scale": np.where(told, mended["effort_scale"], amperes).tolist()
    }
    assert check(recording, *params(**written)) == ({}, {})


def test_out_keeps_the_other_parameters(torques, readings):
    given = {"urdf": "topic", "use_sim_time": True, "adam.lr": 0.2, "effort_scale": [2.0]}
    options = write(JOINTS, readings[:500], lambda e: -e / 2), "--urdf", "panda", *params(**given)
    assert "wrote p.yaml" in torques("check", *options, "--out", "p.yaml", code=1).out
    written = yaml.safe_load(Path("p.yaml").read_text())["/**/torque_learner"]["ros__parameters"]
    assert written == given | {"effort_scale": [-2.0]}
    assert "would overwrite" in torques.error("check", *options, "--out", "arm.csv")


@pytest.mark.parametrize(("joint", "degrees"), [(1, -10.0), (3, 45.0)])
def test_a_wrong_zero_is_named_with_its_angle(check, readings, joint, degrees):
    shift = np.eye(7)[joint] * np.radians(degrees)
    findings, _ = check(
        write(JOINTS, [r._replace(position=r.position + shift) for r in readings[:1000]])
    )
    assert list(findings) == ["zero"]
    assert findings["zero"].startswith(f"the zero of {JOINTS[joint]} is off")
    assert float(re.search(r"by (\S+) degrees", findings["zero"])[1]) == pytest.approx(
        degrees, abs=3
    )


def test_a_joint_that_turns_the_other_way_is_a_misfit(check, readings):
    way = np.where(np.arange(7) == 1, -1, 1)
    turned = [
        r._replace(position=way * r.position, velocity=way * r.velocity) for r in readings[:1000]
    ]
    assert list(check(write(JOINTS, turned))[0]) == ["misfit"]


def test_a_misfit_that_leaves_a_good_model_is_no_finding(check, readings):
    rippled = [r._replace(effort=r.effort + 0.4 * np.sin(9 * r.position)) for r in readings[:1000]]
    assert check(write(JOINTS, rippled)) == ({}, {})


def test_an_effort_without_its_sign_is_named(check, readings):
    findings, _ = check(write(JOINTS, readings[:1000], abs))
    assert list(findings) == ["effort_sign"]
    assert "never negative on" in findings["effort_sign"]


def test_amperes_with_mixed_signs_are_a_scale(check, readings):
    scale = np.array([12.0, -12.0, 10.0, -8.0, 8.0, -8.0, 8.0])
    findings, mended = check(write(JOINTS, readings[:1000], lambda effort: effort / scale))
    assert list(findings) == ["effort_scale"]
    np.testing.assert_allclose(mended["effort_scale"][:6], scale[:6], rtol=0.2)


def test_the_urdf_of_a_whole_robot_gets_the_advice_to_set_joints(check):
    Path("robot.urdf").write_text(chain(7))
    recording = write(["joint5", "joint6", "joint7"], Rig(chain(3)).arm(1.0).readings())
    assert (
        "set joints to [joint5, joint6, joint7]"
        in check(recording, "--urdf", "robot.urdf")[0]["joints"]
    )


def test_a_refused_value_is_named_with_its_joint_and_its_limit(check, readings):
    spiked = [
        r._replace(position=r.position + 50 * np.eye(7)[2] * (r.time == 1)) for r in readings[:99]
    ]
    message = check(write(JOINTS, spiked))[0]["out_of_range"]
    assert re.search(r"panda_joint3 has [45]\d.*its limits are -2.9 to 2.9", message)


def test_an_endless_joint_beyond_its_limits_is_learned_with_a_warning(torques):
    urdf = chain(2).replace('lower="-2.0" upper="2.0"', 'lower="-3.14" upper="3.14"')
    Path("a.urdf").write_text(urdf)
    turns = np.array([6 * np.pi, 0])
    turned = [r._replace(position=r.position + turns) for r in Rig(urdf).arm(6).readings()]
    summary = torques.json("replay", write(["joint1", "joint2"], turned), "--urdf", "a.urdf")
    assert summary["learned"] > 250
    assert summary["warnings"][0].startswith("joint1 is at")


@pytest.mark.parametrize("factor", [1e-9, [1e-200, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 0]])
def test_an_effort_of_next_to_nothing_gives_parameters_that_are_valid(check, readings, factor):
    check(write(JOINTS, readings[:400], lambda effort: effort * factor), "--out", "p.yaml")
    assert Settings().changed(read_params("p.yaml")).effort_scale


def test_a_stream_that_cannot_be_used_is_a_finding(check, readings):
    assert list(check(write(list("abcdefg"), readings[:100]))[0]) == ["joints"]
    assert list(check(write(JOINTS, readings[:100], np.zeros_like))[0]) == ["zero_effort"]


def test_a_misspelled_joint_is_named(check, torques, readings):
    recording = write([name.replace("joint4", "jiont4") for name in JOINTS], readings[:100])
    message = check(recording)[0]["joints"]
    assert message.startswith("the data lacks panda_joint4,")
    assert "'panda_jiont4'" in message
    assert message in torques.json("replay", recording)["warnings"]


def test_the_survey_stays_small():
    survey, effort = Survey(Robot(Urdf(chain(1)))), np.ones(1)
    for time in np.arange(0.0, 1000.0, 0.08):
        survey.add(time, Motion.exact(np.sin([time]), effort, effort), effort)
    assert survey.seconds > 900
    assert 400 < sum(map(len, survey.moves(np.zeros(1, bool)))) < 1100


@pytest.fixture
def two_arms(torques):
    """Write a URDF with two arms that a suffix tells apart, and a recording of the right one."""
    left, right = chain(3), chain(3).replace('"link', '"r_link').replace('"tool0', '"r_tool0')
    for number in "123":
        left = left.replace(f"joint{number}", f"joint{number}_l")
        right = right.replace(f"joint{number}", f"joint{number}_r")
    right = right.replace("flange", "r_flange")
    mount = '<joint name="mount" type="fixed"><parent link="link0"/><child link="r_link0"/></joint>'
    Path("two.urdf").write_text(left.replace("</robot>", mount) + right.partition(">")[2])
    return list(Rig(right).arm(6.0).readings())


def test_joints_picks_an_arm_and_a_checkpoint_remembers_it(torques, two_arms):
    right, left = ([f"joint{number}_{side}" for number in "123"] for side in "rl")
    both = [(r[0], *(np.tile(part, 2) for part in r[1:4])) for r in two_arms]
    recording = write(left + right, both, lambda effort: effort / [1, 1, 1, 1, 2, 4])
    chosen = params(joints=right[::-1], effort_scale=[4.0, 2.0, 1.0])
    first = torques.json("replay", recording, "--urdf", "two.urdf", *chosen, "--save", "arm.npz")
    assert (list(first["joints"]), first["warnings"]) == (right, [])
    again = torques.json("replay", recording, "--load", "arm.npz")
    assert (list(again["joints"]), again["warnings"]) == (right, [])
    assert again["rmse"] < first["rmse"] < first["urdf_rmse"]


def test_of_two_arms_one_must_be_chosen_and_the_other_is_then_not_missed(torques, two_arms):
    recording = write([f"joint{number}_r" for number in "123"], two_arms)
    joints = "[joint1_r, joint2_r, joint3_r]"
    assert joints in torques.error("replay", recording, "--urdf", "two.urdf")
    Path("p.yaml").write_text(f"/**: {{ros__parameters: {{urdf: two.urdf, joints: {joints}}}}}")
    assert torques.json("replay", recording, "--params", "p.yaml")["warnings"] == []


def test_a_checkpoint_remembers_its_prefix(torques, readings):
    names = [f"{side}_{joint}" for side in "lr" for joint in JOINTS]
    both = [(r[0], *(np.tile(part, 2) for part in r[1:4])) for r in readings[:100]]
    torques("replay", write(names, both), *params(joint_prefix="r_"), "--save", "arm.npz")
    assert list(torques.json("replay", "arm.csv", "--load", "arm.npz")["joints"]) == names[7:]


@pytest.mark.parametrize(
    ("joints", "expected"),
    [(["panda_jiont1"], "Did you mean 'panda_joint1'"), (JOINTS[:1] * 2, "'panda_joint1' twice")],
)
def test_bad_joints_are_refused(torques, arm_csv, joints, expected):
    assert expected in torques.error("replay", arm_csv, *params(joints=joints))
