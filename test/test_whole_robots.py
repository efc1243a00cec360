"""Arms on carriers and moving bases, two arms, and counterbalances. The scorecard has the rest."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.compiled import CompiledHeader
from benchmarks.robots import chain
from benchmarks.scenarios import PANDA as RIG
from benchmarks.scenarios import run
from benchmarks.scorecard.rigid import trial
from benchmarks.scorecard.robots import messages, replayed
from dense_armor_ros import checkpoint
from dense_armor_ros._common.message import Message
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.diagnostics.monitor import Monitor
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.errors import Error
from simulation.cache import cell_log
from simulation.contact import robots
from simulation.contact.arms import PANDA
from simulation.trials import TRIALS
from test.messages import JOINTS, clean

IMU = [
    f"imu/{field}/{axis}" for field in ("linear_acceleration", "angular_velocity") for axis in "xyz"
]


@pytest.fixture(scope="module")
def carried():
    """The base moves from 30 s on, and the tool is pushed three times."""
    return cell_log(robots.carried, PANDA, 0)


def write(log, names, with_imu=False):
    columns = [each[:, -len(names) :] for each in (log.position, log.velocity, log.effort)]
    titles = [f"{name}/{field}" for field in ("position", "velocity", "effort") for name in names]
    table = np.column_stack([log.time, *columns, *[log.imu] * with_imu])
    text = "\n".join(",".join(f"{value:.7g}" for value in row) for row in table)
    Path("arm.csv").write_text(
        ",".join(["time", *titles, *IMU * with_imu]) + "\n" + text.replace("nan", "")
    )
    return "arm.csv"


def assert_only_the_pushes_are_found(contacts, carried):
    starts = np.array([event["start"] for event in contacts]) + carried.log.time[0]
    assert all(abs(starts - push).min() < 0.3 for push in carried.pushes)
    assert len(starts) <= len(carried.pushes) + 1


@pytest.mark.parametrize("told_by", [pytest.param("joints", marks=pytest.mark.soak), "imu"])
def test_an_arm_on_a_moving_base_feels_only_its_pushes_and_its_clips_replay(
    torques, carried, told_by
):
    Path("carried.urdf").write_text(robots.carrier_urdf(PANDA))
    names = (*robots.CARRIER, *JOINTS) if told_by == "joints" else JOINTS
    urdf = ["--urdf", "carried.urdf"] * (told_by == "joints")
    recording = write(carried.log, names, told_by == "imu")
    summary = torques.json("replay", recording, *urdf, "--save", "a.npz", "--journal", "j")
    assert_only_the_pushes_are_found(summary["contact_events"], carried)
    assert (list(summary["joints"]), summary["warnings"]) == (JOINTS, [])
    assert (summary["needs_motion"], summary["ready_at"] is None) == ([], False)
    clip = max(torques.json("events", "j", "--kind", "contact")["events"], key=lambda e: e["force"])
    (contact,) = torques.json("replay", f"j/{clip['clip']}", "--load", "a.npz")["contact_events"]
    assert (contact["start"], contact["force"]) == pytest.approx((3.0, clip["force"]), rel=0.2)
    assert "give --gravity" in torques.error("export", "a.npz", "--out", "a.hpp")
    torques("export", "a.npz", "--out", "a.hpp", "--gravity", "0,0,-9.81")
    with pytest.raises(Error, match="base that moves"):
        checkpoint.load("a.npz").feed_forward(*np.zeros((3, 7)), terms=["gravity"])


def test_carrier_joints_may_come_in_messages_of_their_own_with_zero_effort(carried):
    log, sent = carried.log, []
    for index, message in enumerate(messages(log, JOINTS)):
        if index % 2 == 0:
            state = log.position[index, :3], log.velocity[index, :3], np.zeros(3)
            sent.append(Message(message.stamp, message.arrival, list(robots.CARRIER), *state))
        sent.append(message)
    result = replayed(sent, PANDA, urdf=robots.carrier_urdf(PANDA))
    assert_only_the_pushes_are_found(result.summary["contact_events"], carried)
    assert result.pipeline.ready


def test_carrier_joints_whose_effort_is_always_zero_are_not_learned(carried):
    log = carried.log._replace(effort=np.nan_to_num(carried.log.effort))
    sent = messages(log, (*robots.CARRIER, *JOINTS))[:2500]
    pipeline = replayed(sent, PANDA, urdf=robots.carrier_urdf(PANDA)).pipeline
    assert pipeline.names == JOINTS
    assert pipeline.counts["learned"] > 0.9 * len(sent)


@pytest.mark.parametrize("reports_effort", [False, True])
def test_a_turntable_is_learned_only_if_it_reports_effort(reports_effort):
    rig = RIG._replace(urdf=chain(7))
    sent = clean(rig.arm(6.0).readings(), Urdf(rig.urdf).arm_joints)
    sent = [m._replace(effort=m.effort * np.r_[reports_effort, np.ones(6)]) for m in sent]
    pipeline = Pipeline(Settings(urdf=rig.urdf))
    list(play(pipeline, sent))
    assert len(pipeline.names) == 6 + reports_effort
    assert pipeline.counts["learned"] > 250


def test_while_the_imu_is_silent_nothing_is_learned_and_the_stddev_is_wider(carried):
    sent = messages(carried.log, JOINTS, with_imu=True)
    pipeline = Pipeline(Settings())
    before = list(play(pipeline, sent[:5000]))
    list(play(pipeline, [message._replace(imu=()) for message in sent[5000:5100]]))
    seconds = pipeline.estimator.model.seconds
    silent = list(play(pipeline, [message._replace(imu=()) for message in sent[5100:6000]]))
    assert pipeline.estimator.model.seconds == seconds
    assert silent[-1].stddev[1] > 3 * before[-1].stddev[1]
    assert not any(step.contact for step in silent)
    assert "the IMU has stopped" in str(Monitor(pipeline).report(0.0))
    list(play(pipeline, sent[6000:6500]))
    assert pipeline.estimator.model.seconds > seconds + 2.0


def test_a_base_that_moves_unknown_is_a_finding_and_spoils_no_checkpoint(torques, carried, trained):
    log = carried.log
    standing = type(log)(*(column[:3700] for column in log))
    torques("replay", write(standing, JOINTS), "--save", "a.npz")
    sound = Path("a.npz").read_bytes()
    files = "--load", "a.npz", "--save", "a.npz", "--journal", "j"
    output = torques("replay", write(log, JOINTS), *files, code=1)
    assert "set imu to an IMU on the base" in output.err
    contacts = torques.json("events", "j", "--kind", "contact")["events"]
    unpushed = [e for e in contacts if not any(-0.1 < e["start"] - t < 1.3 for t in carried.pushes)]
    # It is one contact, in which a new acceleration of the base may seem to be a further force.
    assert all(b["start"] - a["end"] < 0.02 for a, b in itertools.pairwise(unpushed))
    assert "It turned out that the base was moving" in unpushed[-1]["message"]
    assert Path("a.npz").read_bytes() == sound


def test_a_base_that_tips_and_stays_so_is_a_finding_and_no_string_of_contacts(readings):
    level, tipped = (ArmLearner(gravity=g) for g in ([0, 0, -9.81], [1.4, 0, -9.71]))
    still = np.zeros(7)

    def of_tilt(position):
        torques = [
            each.feed_forward(position, still, still, terms=["gravity"]) for each in (tipped, level)
        ]
        return np.subtract(*torques)

    sent = [
        m._replace(effort=m.effort + (m.arrival > 22.0) * of_tilt(m.position))
        for m in clean(readings)
    ]
    result = replayed(sent, PANDA)
    assert [finding.cause for finding in result.pipeline.findings()] == ["moving_base"]
    assert "set gravity" in result.pipeline.findings()[0].message
    assert result.summary["contacts"] <= 2


def test_a_hand_that_leads_the_elbow_smoothly_is_no_moving_base():
    log = cell_log(robots.wide_moves, PANDA, 0)
    sites = Sites(Robot(Urdf(PANDA.urdf), tip_frame=PANDA.tip))
    rates, phases = np.random.default_rng(0).uniform([[[0.5]], [[0]]], [[[3]], [[7]]], (2, 3, 4))
    forces = 5.0 * np.sin(log.time[:, None, None] * rates + phases).sum(axis=2)
    forces *= np.clip(log.time - 25.0, 0.0, 1.0)[:, None]
    at_elbow = np.array([sites.jacobians(position)[7, :, :3] for position in log.position])
    effort = log.effort - np.einsum("nij,nj->ni", at_elbow, forces)
    result = replayed(messages(log._replace(effort=effort), PANDA.joints), PANDA)
    assert not result.pipeline.findings()
    assert result.column("contact")[log.time > 26.0].mean() > 0.9


def test_two_arms_are_refused_with_their_prefixes(real):
    with pytest.raises(Error, match=r"(?s)2 arms.*(left_.*right_|right_.*left_)"):
        Pipeline(Settings(urdf=str(robots.BAXTER.urdf)))
    left = Pipeline(Settings(urdf=str(robots.BAXTER.urdf), joint_prefix="left_")).estimator.robot
    assert left.names == robots.BAXTER.joints[7:]
    assert "finger" not in left.tip_frame


def test_a_counterbalance_is_learned_fed_forward_and_exported(torques):
    def spring(angle):
        return 30.0 * np.sin(angle) * (0.35 / (1.35 - np.cos(angle))) ** 1.4 * np.eye(7)[1]

    readings = [
        r._replace(effort=r.effort + spring(r.position[1])) for r in RIG.arm(40.0).readings()
    ]
    learner = ArmLearner()
    assert run(learner, readings).rmse(30.0) < 0.15
    poses = np.array([reading.position for reading in readings[::100]])
    plan = poses, 0 * poses, 0 * poses
    terms = ["gravity", "payload", "offset"]
    own = learner.feed_forward(*plan, terms=terms)
    beyond = own - ArmLearner().feed_forward(*plan, terms=terms)
    assert np.std(beyond[:, 1] - [spring(pose[1])[1] for pose in poses]) < 1.5
    checkpoint.save(learner, "a.npz")
    torques("export", "a.npz", "--out", "a.hpp")
    np.testing.assert_allclose(
        CompiledHeader(Path("a.hpp")).feed_forward(*plan, terms=terms), own, atol=1e-6
    )


@pytest.mark.soak
def test_pushes_on_one_link_after_another_are_no_moving_base():
    figures = trial(replace(TRIALS["taps"][0], seconds=90))
    assert (figures["found"], figures["warnings"]) == (1.0, 0)
