"""Saving and loading by the running node."""

import os
import signal

import numpy as np
import pytest

from benchmarks.robots import chain
from dense_armor_ros import checkpoint
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.errors import CheckpointError
from test.messages import clean


def learned(path):
    return estimator_of(checkpoint.load(path)).learned


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint_that_replay_loads(
    ros, torques, readings, arm_csv, tmp_path, number
):
    learner = ros.learner({"checkpoint": tmp_path / "arm.npz"}, fresh=True)
    learner.send(clean(readings[:300]))
    assert learner.process.stop(number, number) == 0
    summary = torques.json("replay", arm_csv, "--load", "arm.npz", "--freeze-after", 0)
    assert summary["rmse"] < 0.4 * summary["urdf_rmse"]


_STUCK = """
import ctypes
from dense_armor_ros._nodes import learner, main
learner.TorqueLearner.destroy_node = lambda _: ctypes.PyDLL(None).sleep(60)  # keeps the GIL
main._TIME_TO_LEAVE = 1
"""


def test_a_node_that_hangs_on_its_way_out_has_saved_and_ends(ros, readings, tmp_path):
    learner = ros.learner({"checkpoint": tmp_path / "arm.npz"}, prelude=_STUCK)
    learner.send(clean(readings[:50]))
    assert learner.process.stop() == -signal.SIGALRM
    assert learned(tmp_path / "arm.npz") > 0


def test_the_node_loads_what_replay_saved(ros, torques, readings, arm_csv, tmp_path):
    torques("replay", arm_csv, "--save", "arm.npz")
    loaded, messages = checkpoint.load("arm.npz"), clean(readings[300:320])
    learner = ros.learner({"checkpoint": tmp_path / "arm.npz", "learning": "false"})
    expected = [loaded.predict_one(Sample(m.stamp, m.position, m.velocity)) for m in messages]
    np.testing.assert_allclose(learner.send(messages), expected, atol=1e-9)


def test_saves_come_on_request_and_periodically(ros, readings, tmp_path):
    path, messages = tmp_path / "arm.npz", clean(readings)
    learner = ros.learner({"checkpoint": path, "checkpoint_period": 1})
    assert "no joint states yet" in learner.trigger("save").message
    learner.send(messages[:100])
    assert learner.trigger("save").success
    count = learned(path)
    assert count > 80
    learner.send(messages[100:110])
    assert ros.until(lambda: learned(path) == count + 10)


def test_the_history_keeps_one_copy_a_day_and_drops_the_oldest(ros, readings, tmp_path):
    kept = {tmp_path / name for name in ("arm-2001-01-02.npz", "arm-old.npz", "b-2001-01-01.npz")}
    for path in (*kept, tmp_path / "arm-2001-01-01.npz"):
        path.write_text("older")
    path, messages = tmp_path / "arm.npz", clean(readings)
    learner = ros.learner({"checkpoint": path, "checkpoint_history": 2})
    for part in (messages[:30], messages[30:60]):
        learner.send(part)
        assert learner.trigger("save").success
    (today,) = set(tmp_path.glob("*.npz")) - kept - {path}
    assert today.read_bytes() == path.read_bytes()
    assert all(each.read_text() == "older" for each in kept)


def test_save_without_a_checkpoint_says_so(ros):
    response = ros.learner().trigger("save")
    assert not response.success
    assert "parameter `checkpoint`" in response.message


def test_a_corrupt_checkpoint_stops_the_start_and_is_kept(ros, tmp_path):
    (tmp_path / "arm.npz").write_text("precious")
    assert "arm.npz' is corrupt" in ros.refusal({"checkpoint": tmp_path / "arm.npz"})
    assert (tmp_path / "arm.npz").read_text() == "precious"


def test_another_robots_file_that_appears_later_is_not_overwritten(ros, readings, tmp_path):
    path = tmp_path / "arm.npz"
    learner = ros.learner({"checkpoint": path})
    learner.send(clean(readings[:20]))
    with pytest.raises(CheckpointError, match="in use by another learner"):
        checkpoint.save(ArmLearner(), path)
    checkpoint.save(ArmLearner(chain(2)), tmp_path / "other.npz")
    (tmp_path / "other.npz").rename(path)
    response = learner.trigger("save")
    assert not response.success
    assert "another robot" in response.message
    assert checkpoint.load(path).joint_names == ("joint1", "joint2")


def test_a_disk_that_takes_no_more_is_reported_while_learning_goes_on(ros, readings, tmp_path):
    import psutil

    path, messages = tmp_path / "arm.npz", clean(readings)
    learner = ros.learner({"checkpoint": path})
    learner.send(messages[:100])
    assert learner.trigger("save").success
    count = learned(path)
    psutil.Process(learner.process.popen.pid).rlimit(psutil.RLIMIT_FSIZE, (50_000, 50_000))
    assert not learner.trigger("save").success
    assert "learning goes on" in learner.complaint("cannot write checkpoint")
    learner.send(messages[100:150])
    assert int(learner.values()["samples_learned"]) == count + 50
    assert learned(path) == count
    assert not list(tmp_path.glob(".*.tmp"))
    assert learner.process.stop() == 1
    assert "error: cannot write checkpoint" in learner.process.log


def test_a_second_learner_is_refused_the_file_until_the_first_has_gone(ros, readings, tmp_path):
    path, alias = tmp_path / "arm.npz", tmp_path / "alias.npz"
    alias.symlink_to(path)
    first = ros.learner({"checkpoint": path})
    first.send(clean(readings[:20]))
    assert first.trigger("save").success
    assert "in use by another learner" in ros.refusal({"checkpoint": alias})
    first.process.stop(signal.SIGKILL)
    assert ros.learner({"checkpoint": path}).process.stop() == 0
    assert not list(tmp_path.glob(".*"))


def test_a_folder_that_cannot_be_written_is_reported_from_the_start(ros, readings, tmp_path):
    (tmp_path / "folder").write_text("a file in its place, which stops root too")
    learner = ros.learner({"checkpoint": tmp_path / "folder/arm.npz"})
    assert "cannot write checkpoint" in learner.process.log
    learner.complaint("cannot write checkpoint")
    (tmp_path / "folder").unlink()
    learner.send(clean(readings[:20]))
    assert learner.trigger("save").success


def test_samples_go_on_while_a_save_waits_for_the_disk(ros, readings, tmp_path):
    from std_srvs.srv import Trigger

    path, messages = tmp_path / "arm.npz", clean(readings)
    learner = ros.learner({"checkpoint": path})
    learner.send(messages[:20])
    draft = tmp_path / f".arm.npz.{learner.process.popen.pid}.tmp"
    os.mkfifo(draft)  # a disk that takes nothing until it is read
    client = ros.node.create_client(Trigger, f"{learner.name}/save")
    ros.until(client.service_is_ready)
    request = client.call_async(Trigger.Request())
    with draft.open("rb") as disk:
        learner.send(messages[20:40])
        assert not request.done()
        disk.read()
    ros.until(request.done)
