"""Loads, touches, readiness, wear and shadows, over DDS."""

import numpy as np
import pytest

from benchmarks.scenarios import PANDA
from dense_armor_ros import checkpoint
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault
from test.messages import clean


def announce(learner, mass):
    from geometry_msgs.msg import Inertia, InertiaStamped

    publisher = learner.ros.node.create_publisher(InertiaStamped, f"{learner.name}/load", 1)
    learner.ros.until(publisher.get_subscription_count)
    learner.report()
    publisher.publish(InertiaStamped(inertia=Inertia(m=mass)))
    learner.report()


def test_a_wrongly_announced_load_is_no_contact_and_a_push_has_its_place(ros, trained, tmp_path):
    checkpoint.save(trained(), tmp_path / "a.npz")
    faults = [Fault("payload", 21.0, 1.0), Fault("push", 24.0, 20.0, 0.6)]
    messages = clean(list(PANDA.arm(25.5, faults=faults).readings())[1000:])
    topics = ("contact", "contact_force", "ready")
    learner = ros.learner({"checkpoint": tmp_path / "a.npz"}, topics=topics)
    learner.send(messages[:50])
    announce(learner, 3.0)
    learner.send(messages[50:195])
    assert "but weighs" in learner.complaint("announced as 3 kg")
    assert [flag.data for flag in learner.got["contact"]] == [False]
    assert learner.got["ready"][-1].data

    learner.send(messages[195:])
    assert [flag.data for flag in learner.got["contact"]] == [False, True, False]
    touch = learner.got["contact_force"][20]
    force = np.linalg.norm([getattr(touch.wrench.force, axis) for axis in "xyz"])
    assert (touch.header.frame_id, force) == ("panda_link7", pytest.approx(20.0, rel=0.15))
    assert float(learner.values()["payload_kg"]) == pytest.approx(1.0, abs=0.15)


def test_a_new_arm_becomes_ready_gets_a_baseline_and_compares_its_shadows(ros, readings):
    topics = ("ready", "shadow/rls/rmse", "shadow/adam/rmse")
    learner = ros.learner({"shadows": "[sgd,adam]"}, topics=topics)
    assert not learner.trigger("set_baseline").success
    assert "panda_joint1" in learner.values()["needs_motion"]
    learner.send(clean(readings[:750]))
    assert [flag.data for flag in learner.got["ready"]] == [False, True]
    assert 0.0 < learner.got["shadow/rls/rmse"][-1].data < learner.got["shadow/adam/rmse"][-1].data

    assert learner.trigger("set_baseline").success
    assert learner.set("optimizer", "adam").successful
    values = learner.values()
    assert float(values["panda_joint2/friction_change"]) == pytest.approx(0.0, abs=1e-9)
    assert float(values["shadow/sgd/rmse_nm"]) > 0.0
    assert ") to Adam(" in learner.process.log
    assert learner.trigger("reset").success
    assert ros.until(lambda: not learner.got["ready"][-1].data)


@pytest.mark.parametrize("prefix", ["fer_", "left_fr3v2_"])
def test_frames_have_the_drivers_prefix(ros, trained, tmp_path, prefix):
    checkpoint.save(trained(), tmp_path / "a.npz")
    readings = list(PANDA.arm(22.0, faults=[Fault("push", 21.0, 20.0)]).readings())[1000:]
    topics = ("contact_force", "external_wrench", "payload", "events")
    learner = ros.learner(
        {"checkpoint": tmp_path / "a.npz", "tip_frame": f"{prefix}link8"}, topics=topics
    )
    learner.send(clean(readings, [f"{prefix}joint{number}" for number in range(1, 8)]))
    frames = [ros.until(lambda t=topic: learner.got[t])[-1].header.frame_id for topic in topics[:3]]
    assert frames == [f"{prefix}link7", f"{prefix}link8", f"{prefix}link8"]
    assert f"touches {prefix}link" in learner.got["events"][-1].status[0].message


def test_a_part_is_announced_by_its_own_mass(ros, trained, tmp_path):
    from std_msgs.msg import Float64

    checkpoint.save(trained(), tmp_path / "a.npz")
    messages = clean(list(PANDA.arm(25.0, faults=[Fault("payload", 21.2, 1.0)]).readings())[1000:])
    learner = ros.learner({"checkpoint": tmp_path / "a.npz"}, topics=["events"])
    publisher = ros.node.create_publisher(Float64, f"{learner.name}/part", 1)
    ros.until(publisher.get_subscription_count)
    learner.send(messages[:50])
    publisher.publish(Float64(data=1.0))
    learner.report()
    learner.send(messages[50:])
    _, load = (message.status[0] for message in learner.got["events"])
    assert load.name == "load"
    assert float({pair.key: pair.value for pair in load.values}["part"]) == pytest.approx(
        1, abs=0.05
    )


def test_markers_show_the_force_the_load_and_a_worn_joint(ros, trained, tmp_path):
    worn = trained()
    estimator_of(worn).set_baseline()
    estimator_of(worn).health.gears.signatures.changes[3, 0] = 1.0, 2.0, 240.0, 16.0
    checkpoint.save(worn, tmp_path / "a.npz")
    faults = [Fault("payload", 21.0, 1.0), Fault("push", 24.0, 20.0, 0.6)]
    readings = list(PANDA.arm(25.5, faults=faults).readings())[1000:]
    messages = clean(readings, [f"fr3_joint{number}" for number in range(1, 8)])
    learner = ros.learner({"checkpoint": tmp_path / "a.npz"}, topics=["markers"])
    learner.send(messages[:225])
    learner.report()
    shown = {(marker.ns, marker.type): marker for marker in learner.got["markers"][-1].markers}
    arrow, ball, text = 0, 2, 9
    tail, head = ([point.x, point.y, point.z] for point in shown["contact", arrow].points)
    assert np.linalg.norm(np.subtract(head, tail)) == pytest.approx(0.2, rel=0.15)
    assert shown["contact", arrow].header.frame_id == "fr3_link7"
    assert shown["load", ball].header.frame_id == "fr3_hand_tcp"
    assert float(shown["load", text].text.removesuffix(" kg")) == pytest.approx(1.0, abs=0.15)
    assert 0.0 < shown["load", text].scale.x < shown["load", text].scale.z  # a space's width
    assert shown["wear", ball].header.frame_id == "fr3_link4"
    assert shown["wear", text].text == "fr3_joint4: ripple"
    assert all(marker.pose.orientation.w == 1.0 and marker.color.a for marker in shown.values())
    learner.send(messages[225:])
    learner.report()
    sent = [marker for array in learner.got["markers"] for marker in array.markers]
    assert [marker for marker in sent if marker.ns == "contact"][-1].action == sent[0].DELETE
