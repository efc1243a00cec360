"""The node in a simulated cell, over DDS: a force loop, and a base with an IMU."""

import numpy as np
import pytest

from benchmarks.scorecard.robots import messages
from dense_armor_ros import checkpoint
from dense_armor_ros._common.message import Message
from dense_armor_ros.arm import ArmLearner, Sample
from simulation.cache import cell_log
from simulation.contact import jobs, robots
from simulation.contact.arms import PANDA
from simulation.contact.cell import Cell
from test.messages import JOINTS


def test_a_controller_that_presses_by_the_nodes_wrench_keeps_its_force(ros, tmp_path):
    cell, taught = Cell(PANDA, rate=50), ArmLearner()
    cell.listener = lambda reading: taught.learn_one(Sample(*reading[:3]), reading.effort)
    jobs.roam(cell)
    checkpoint.save(taught, tmp_path / "a.npz")
    learner = ros.learner({"checkpoint": tmp_path / "a.npz"}, topics=["external_wrench", "events"])
    wrenches = learner.got["external_wrench"]

    def send(reading):
        count = len(wrenches)
        learner.publish(Message(reading.time, reading.time, JOINTS, *reading[1:4]))
        ros.until(lambda: len(wrenches) > count)

    def upward_force():
        return -wrenches[-1].wrench.force.z

    cell.listener = send
    jobs.go_above_table(cell)
    cell.press(8.0, 6, sensor=upward_force)
    cell.press(8.0, 16, jobs.circle(0.04, 2, smoothly=False), upward_force)
    pressed = -cell.log().force[-1000:, 2].reshape(-1, 100).mean(axis=1)
    assert pressed == pytest.approx(np.full(10, 8.0), rel=0.25)
    jobs.leave(cell)
    assert {message.status[0].name for message in learner.got["events"]} == {"ready", "contact"}


def test_an_arm_with_an_imu_feels_its_push_and_says_when_the_imu_stops(ros):
    from sensor_msgs.msg import Imu

    log, pushes = cell_log(robots.carried, PANDA, 0)
    learner = ros.learner({"imu": "base/imu"}, topics=["events"])
    publisher = ros.node.create_publisher(Imu, f"{learner.namespace}/base/imu", 100)
    ros.until(publisher.get_subscription_count)
    sent = [m for m in messages(log, JOINTS, with_imu=True) if m.imu and m.stamp < pushes[0] + 4.0]
    learner.connect()
    for message in sent[:-100]:
        imu = Imu()
        imu.header.stamp.sec, imu.header.stamp.nanosec = divmod(round(1e9 * message.stamp), 10**9)
        force, turn = imu.linear_acceleration, imu.angular_velocity
        force.x, force.y, force.z, turn.x, turn.y, turn.z = message.imu[0].values.tolist()
        publisher.publish(imu)
        learner.send([message])
    events = [m for m in learner.got["events"] if m.status[0].name == "contact"]
    starts = {m.header.stamp.sec + 1e-9 * m.header.stamp.nanosec for m in events}
    assert min(abs(start - pushes[0]) for start in starts) < 0.3
    assert len(starts) <= 2
    learner.send(sent[-100:])
    assert "nothing is learned" in learner.complaint("the IMU has stopped")
