"""The learner's topics, and the streams that drivers send, over DDS."""

import itertools
import signal
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.recordings import BAG
from benchmarks.robots import chain
from benchmarks.scenarios import PANDA
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.datasets import Fault
from test.messages import JOINTS, SUSPECT, UNUSABLE, clean, shuffled_among_fingers


def replayed(messages, **options):
    return np.array([step.predicted for step in play(Pipeline(Settings(**options)), messages)])


@pytest.mark.parametrize("best_effort", [False, True])
def test_each_sample_is_answered_on_every_topic(ros, readings, best_effort):
    topics = ("measured", "residual", "stddev", "latency_us", "external_wrench", "external_torque")
    learner = ros.learner(topics=topics, best_effort=best_effort, fresh=True)
    names = [name.replace("panda", "fr3") for name in JOINTS]
    messages, rng = clean(readings[:200], names), np.random.default_rng(0)
    predicted = learner.send(shuffled_among_fingers(message, rng) for message in messages)
    ros.until(lambda: all(len(learner.got[topic]) == 200 for topic in topics))

    np.testing.assert_allclose(predicted, replayed(messages), atol=1e-6)
    np.testing.assert_array_equal(learner.efforts("measured"), [m.effort for m in messages])
    np.testing.assert_array_equal(
        learner.efforts("residual"), learner.efforts("measured") - predicted
    )
    assert (learner.efforts("stddev") > 0).all()
    assert all(latency.data > 0 for latency in learner.got["latency_us"])
    last = learner.got["predicted"][-1]
    assert (last.name, last.header.stamp.sec, last.header.stamp.nanosec) == (
        names,
        103,
        980_000_000,
    )

    values = learner.values()
    assert int(values["samples_learned"]) + int(values["skipped_warm_up"]) == 200
    assert float(values["rmse_nm"]) < float(values["urdf_rmse_nm"])
    assert {"latency_p99_us", "overruns", "message_age_ms", "input_rate_hz"} <= set(values)
    assert "jaxlib" not in Path(f"/proc/{learner.process.popen.pid}/maps").read_text()
    assert learner.process.stop(signal.SIGINT, signal.SIGINT) == 0
    assert "Traceback" not in learner.process.log


def test_the_real_bag_gives_the_predictions_of_replay(ros, real):
    messages = BAG.messages()
    predicted = ros.learner().send(messages)
    np.testing.assert_allclose(predicted, replayed(messages), atol=1e-9)
    errors = [p - m.effort for p, m in zip(predicted, messages, strict=True) if m.stamp >= 16]
    assert np.mean(np.square(errors)) ** 0.5 <= 0.6


def test_unusable_messages_are_counted_by_cause(ros, readings):
    learner, messages = ros.learner(topics=["residual"]), iter(clean(readings))
    learner.send(next(messages) for _ in range(50))
    for spoil, _, predicts in UNUSABLE.values():
        spoiled = spoil(next(messages))
        learner.send([spoiled]) if predicts else learner.publish(spoiled)
        learner.send([next(messages)])
    values = learner.values()
    for cause, count in Counter(cause for _, cause, _ in UNUSABLE.values()).items():
        assert int(values[f"skipped_{cause}"]) == count
    assert len(learner.got["residual"]) == 50 + len(UNUSABLE)
    assert np.isfinite(learner.efforts("predicted")).all()
    assert "a spike" in learner.complaint("out of range")


def test_a_driver_may_restart_with_any_stamps(ros, readings):
    learner, messages = ros.learner(), clean(readings)
    learner.send(messages[:300])
    learner.connect()
    restarted = [
        m._replace(stamp=m.stamp - 90 + 1e-3 * np.sin(i)) for i, m in enumerate(messages[300:400])
    ]
    predicted = learner.send(restarted)
    assert abs(predicted - [m.effort for m in restarted])[20:].mean() < 0.1
    learner.send(
        [restarted[-1], messages[400], *(m._replace(stamp=0.0) for m in messages[401:420])]
    )
    values = learner.values()
    counted = [
        values[key] for key in ("time_jumps", "skipped_repeated_stamp", "gaps", "timed_by_arrival")
    ]
    assert counted == ["1", "1", "1", "19"]


def test_simulated_time_times_unstamped_samples(ros, readings):
    from rosgraph_msgs.msg import Clock

    learner = ros.learner({"use_sim_time": "true"})  # it reports although no clock runs yet
    clock = ros.node.create_publisher(Clock, "/clock", 10)
    ros.until(clock.get_subscription_count)
    learner.report()
    learner.connect()
    for message in clean(readings[:60]):
        now = Clock()
        now.clock.sec, now.clock.nanosec = divmod(round((1 + message.arrival) * 1e9), 10**9)
        clock.publish(now)
        ros.holds(lambda: False, 0.01)
        learner.send([message._replace(stamp=0.0)])
    assert int(learner.values()["samples_learned"]) > 30


def test_max_rate_thins_the_output(ros, readings):
    learner = ros.learner({"max_rate": 25})
    for message in clean(readings[:40]):
        learner.publish(message)
    assert int(learner.values()["skipped_max_rate"]) == pytest.approx(20, abs=1)
    assert len(learner.got["predicted"]) == pytest.approx(20, abs=1)


@pytest.mark.parametrize("case", SUSPECT)
def test_diagnostics_name_the_fix_and_log_it(ros, readings, case):
    spoil, expected = SUSPECT[case]
    learner = ros.learner()
    learner.complaint(expected, map(spoil, clean(readings)))
    assert learner.process.log.count(expected) == 1


def test_a_wrong_gravity_takes_readiness_away(ros, readings):
    learner = ros.learner({"gravity": "[0.0, 1.0, -9.76]"})
    learner.send(clean(readings))
    learner.complaint("set gravity to [0.0, 0.0, -9.81]")
    values = learner.values()
    assert (values["ready"], values["needs_motion"]) == ("False", "")
    assert learner.process.stop() == 0


def test_a_problem_that_lasts_is_logged_once(ros):
    learner = ros.learner()
    for _ in range(2):
        assert "no messages on" in learner.report()["input"].message
    assert learner.process.log.count("no messages on") == 1


def test_silence_lists_the_topics_that_do_exist(ros):
    other = ros.namespace()
    ros.start("synthetic_arm", other)
    assert "no messages on" in ros.learner().complaint(f"{other}/joint_states")


def test_silence_does_not_offer_the_silent_topic_itself(ros, readings):
    learner = ros.learner()
    learner.send(clean(readings[:5]))
    assert "joint_states:=" not in learner.complaint("it has a publisher")


_STALLING = """
import os, time
from dense_armor_ros.arm._shadows import Shadows
def stall(_):
    while os.path.exists({path!r}):
        time.sleep(0.01)
Shadows.catch_up = stall
"""


def test_a_stalled_node_drops_old_samples_and_says_so(ros, readings, tmp_path):
    """Only the callback stalls. After SIGSTOP it would race with DDS for the backlog."""
    stall, messages = tmp_path / "stall", clean(readings)
    learner = ros.learner(prelude=_STALLING.format(path=str(stall)))
    learner.send(messages[:49])
    stall.touch()
    for message in messages[49:250]:
        learner.publish(message)
        time.sleep(0.002)
    stall.unlink()
    learner.complaint("dropped", messages[250:300])
    dropped = int(learner.values()["samples_dropped"])
    stamps = [state.header.stamp for state in learner.got["predicted"]]
    answered = {round(50 * (s.sec + 1e-9 * s.nanosec - messages[0].stamp)) for s in stamps}
    assert dropped == max(answered) + 1 - len(answered) >= 100
    assert 249 in answered


_SLOW = """
import time
from dense_armor_ros.arm._shadows import Shadows
Shadows.catch_up = lambda _: time.sleep(0.008)
"""


def test_diagnostics_go_on_and_a_signal_is_heard_under_a_lasting_overload(ros, readings):
    learner = ros.learner(prelude=_SLOW)
    messages, stamps = itertools.cycle(clean(readings)), itertools.count(1.0, 0.001)

    def warnings_in_a_flood():
        for _ in range(10):
            learner.publish(next(messages)._replace(stamp=next(stamps)))
        time.sleep(0.005)
        return sum("max_rate" in report["timing"].message for report in learner.reports)

    assert ros.until(lambda: warnings_in_a_flood() >= 3)
    learner.process.popen.send_signal(signal.SIGINT)
    ros.until(lambda: warnings_in_a_flood() and learner.process.popen.poll() is not None)
    assert learner.process.stop() == 0


_HUMBLES_EXECUTOR = """
from rclpy.executors import SingleThreadedExecutor
from dense_armor_ros._nodes import main
main.fastest_executor = SingleThreadedExecutor
"""


def test_the_node_runs_and_stops_without_an_events_executor(ros, readings):
    learner, messages = ros.learner(prelude=_HUMBLES_EXECUTOR), clean(readings[:50])
    np.testing.assert_allclose(learner.send(messages), replayed(messages), atol=1e-6)
    assert learner.values()["samples_received"] == "50"
    assert learner.process.stop() == 0


def test_steps_longer_than_the_period_are_reported(ros, readings):
    fast = (
        m._replace(stamp=1 + 1e-5 * i, position=readings[0].position)
        for i, m in enumerate(clean(readings))
    )
    assert "max_rate" in ros.learner().complaint("deadline overruns", fast)


def test_the_urdf_may_come_late_on_robot_description(ros, tmp_path):
    learner = ros.learner({"urdf": "topic"})
    learner.complaint("no URDF on")
    (tmp_path / "arm.urdf").write_text(chain(3))
    arm = ros.start(
        "synthetic_arm", learner.namespace, {"urdf": tmp_path / "arm.urdf", "rate_hz": 100}
    )
    ros.until(lambda: len(learner.got["predicted"]) > 50)
    assert tuple(learner.got["predicted"][0].name) == Urdf(chain(3)).arm_joints
    assert arm.stop() == 0


def test_two_arms_on_one_topic_have_no_cross_talk(ros):
    streams = {
        side: clean(PANDA.arm(2.0, seed).readings(), [f"{side}_{n}" for n in JOINTS])
        for seed, side in enumerate("lr")
    }
    learners = {side: ros.learner({"joint_prefix": f"{side}_"}) for side in streams}
    for pair in zip(*streams.values(), strict=True):
        for side, learner in learners.items():
            for message in pair:
                learner.send([message]) if message.names[0][0] == side else learner.publish(message)
    for side, learner in learners.items():
        np.testing.assert_allclose(learner.efforts("predicted"), replayed(streams[side]), atol=1e-6)


def test_contact_wrench_and_payload_are_published(ros):
    from std_msgs.msg import Bool

    from dense_armor_ros._nodes.configured import LATCHED

    learner = ros.learner(topics=["contact", "external_wrench", "payload"])
    messages = clean(
        PANDA.arm(18.0, faults=[Fault("push", 10.0), Fault("payload", 14.0)]).readings()
    )
    learner.send(messages[:550])
    late = []
    ros.node.create_subscription(Bool, f"{learner.name}/contact", late.append, LATCHED)
    assert ros.until(lambda: late)[0].data
    wrench = learner.got["external_wrench"][-1]
    force = wrench.wrench.force
    assert np.linalg.norm([force.x, force.y, force.z]) == pytest.approx(10.0, rel=0.15)
    assert wrench.header.frame_id == "panda_hand_tcp"

    before = learner.got["payload"][-1].inertia.m
    learner.send(messages[550:])
    assert [message.data for message in learner.got["contact"]] == [False, True, False, True, False]
    assert learner.got["payload"][-1].inertia.m - before == pytest.approx(0.5, abs=0.05)


_arrays = st.lists(st.floats(), max_size=4)
_text = st.text(st.characters(min_codepoint=1, max_codepoint=0x2FFF), max_size=9)


@given(st.integers(0, 2**31 - 1), _text, st.lists(_text, max_size=4), _arrays, _arrays, _arrays)
def test_the_wire_format_agrees_with_rclpy(rclpy, sec, frame, names, position, velocity, effort):
    from rclpy.serialization import deserialize_message, serialize_message
    from sensor_msgs.msg import JointState

    from dense_armor_ros._nodes.wire import Reader, Writer

    state, reader = JointState(name=names), Reader()
    state.header.stamp.sec, state.header.frame_id = sec, frame
    for field, values in ("position", position), ("velocity", velocity), ("effort", effort):
        getattr(state, field).extend(values)
    for _ in range(2):
        message = reader.read(serialize_message(state), 0.0)
        np.testing.assert_equal(message[:6], (sec, 0.0, names, position, velocity, effort))

    torque = np.arange(float(len(names)))
    written = deserialize_message(Writer(names).write(reader.stamp, torque), JointState)
    assert (written.header.stamp.sec, written.name, list(written.effort)) == (
        sec,
        names,
        list(torque),
    )
