"""Events, the journal and the wrench, over DDS."""

import signal

import pytest

from benchmarks.scenarios import PANDA, standing
from dense_armor_ros import checkpoint
from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros.datasets import Fault
from test.messages import JOINTS, clean
from test.test_node_work import announce

FAULTS = [
    Fault("push", 24.0, 20.0, 0.5),
    Fault("payload", 26.0, 0.5, 2.5),  # announced as 1 kg
    Fault("payload", 31.0, 1.0, 1.5),  # falls
]


def test_a_shift_with_each_kind_of_fault_and_a_kill_is_all_in_the_journal(
    ros, trained, tmp_path, torques
):
    checkpoint.save(trained(), tmp_path / "a.npz")
    messages = clean(PANDA.arm(36.0, faults=FAULTS).readings())
    parameters = {
        "checkpoint": tmp_path / "a.npz",
        "journal": tmp_path / "j",
        "payload_mode": "announced",
    }

    def work(learner, start, end, announced=None):
        if announced is not None:
            announce(learner, announced)
        learner.send(messages[round(50 * start) : round(50 * end)])

    first = ros.learner(parameters)
    work(first, 20.0, 21.0)
    work(first, 21.0, 25.2, announced=1.0)
    assert first.values()["events_missed_grip"] == "1"
    assert first.process.stop(signal.SIGKILL) == -signal.SIGKILL

    second = ros.learner(parameters, topics=["events"])
    work(second, 25.2, 26.0)
    work(second, 26.0, 28.5, announced=1.0)
    work(second, 28.5, 31.0, announced=0.0)
    work(second, 31.0, 35.0, announced=1.0)
    work(second, 35.5, 36.0)
    assert second.report()["events"].message.endswith("events")
    assert second.process.stop() == 0

    events = [e for e in torques.json("events", tmp_path / "j")["events"] if e["kind"] != "load"]
    kinds = ["ready", "missed_grip", "contact", "ready", "wrong_load", "contact", "dropped", "gap"]
    assert [event["kind"] for event in sorted(events, key=lambda e: e["start"])] == kinds
    first_contact, fall = (event["message"] for event in events if event["kind"] == "contact")
    assert first_contact.endswith(" N.")
    assert fall.endswith("It turned out that the load had changed.")
    for event in (event for event in events if event["kind"] not in ("ready", "gap")):
        assert torques.json("replay", tmp_path / "j" / event["clip"])["samples"] > 150
    (dropped,) = [m for m in second.got["events"] if m.status[0].name == "dropped"]
    values = {pair.key: pair.value for pair in dropped.status[0].values}
    assert float(values["mass"]) == pytest.approx(1.0, abs=0.1)
    assert dropped.header.stamp.sec == 132
    assert "was dropped" in second.process.log


def test_a_journal_that_cannot_be_written_is_a_warning_and_learning_goes_on(
    ros, readings, tmp_path
):
    (tmp_path / "events.jsonl").symlink_to("/dev/full")
    learner = ros.learner({"journal": tmp_path})
    learner.send(clean([*readings[:50], *readings[100:150]]))
    assert "learning goes on" in learner.complaint("No space left")
    (tmp_path / "events.jsonl").unlink()
    learner.send(clean(readings[150:200]))
    assert [event["kind"] for event in ros.until(lambda: list(Journals(tmp_path).events()))] == [
        "gap"
    ]
    assert int(learner.values()["samples_learned"]) > 100


def test_the_wrench_comes_with_its_stddev_and_can_be_tared(ros, trained, tmp_path):
    checkpoint.save(trained(), tmp_path / "a.npz")
    topics = ["external_wrench", "external_wrench_stddev"]
    learner = ros.learner({"checkpoint": tmp_path / "a.npz"}, topics=topics)
    assert not learner.trigger("tare").success
    pressed = standing(2.0, [(1.0, 9.0, [0.0, 0.0, 20.0])])
    messages = [Message(100.0 + time, time, JOINTS, *arrays) for time, *arrays in pressed]
    learner.send(messages[:75])
    assert learner.trigger("tare").success
    learner.send(messages[75:])
    ros.until(lambda: all(len(learner.got[topic]) == 100 for topic in topics))
    before, after = (abs(learner.got["external_wrench"][i].wrench.force.z) for i in (70, 99))
    assert after < 3 * learner.got["external_wrench_stddev"][-1].wrench.force.z < before
