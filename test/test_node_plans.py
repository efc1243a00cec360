"""Feed-forward torques over DDS."""

import signal

import numpy as np
import psutil
import pytest

from dense_armor_ros import checkpoint
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros.arm._internal import estimator_of
from test.messages import JOINTS, clean


@pytest.fixture
def planner(ros, trained, tmp_path):
    """A frozen learner, and a function that sends it a plan."""
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    checkpoint.save(trained(), tmp_path / "arm.npz")
    learner = ros.learner(
        {
            "checkpoint": tmp_path / "arm.npz",
            "learning": "false",
            "plan_terms": f"[{','.join(GROUPS)}]",
        },
        topics=["plan_torques"],
        fresh=True,
    )
    publisher = ros.node.create_publisher(JointTrajectory, f"{learner.name}/plan", 10)
    ros.until(publisher.get_subscription_count)
    ros.meet(learner.name)

    def send(names, plan):
        rows = zip(*plan, strict=True)
        points = [
            JointTrajectoryPoint(positions=q, velocities=v, accelerations=a) for q, v, a in rows
        ]
        publisher.publish(JointTrajectory(joint_names=names, points=points))

    return learner, send


def test_a_plan_comes_back_with_torques_while_samples_go_on(ros, planner, trained, readings):
    learner, send = planner
    messages = clean(readings[:21], [name.replace("panda", "fer") for name in JOINTS])
    learner.send(messages[:1])
    plan, order = (
        estimator_of(trained()).robot.typical_states(10_000).swapaxes(0, 1),
        [3, 0, 1, 2, 6, 5, 4],
    )
    plan[1:] *= 0.5  # within the effort limits
    names = [messages[0].names[index] for index in order]
    send(names, plan[..., order].tolist())
    ros.until(psutil.Process(learner.process.popen.pid).children)
    learner.send(messages[1:])
    assert not learner.got["plan_torques"]

    (answer,) = ros.until(lambda: learner.got["plan_torques"])
    assert answer.joint_names == names
    np.testing.assert_array_equal(
        [point.accelerations for point in answer.points], plan[2][:, order]
    )
    expected = trained().feed_forward(*plan, terms=GROUPS)[:, order]
    np.testing.assert_allclose([point.effort for point in answer.points], expected, atol=1e-9)

    workers = psutil.Process(learner.process.popen.pid).children()
    learner.process.popen.kill()
    assert ros.until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))


def test_plan_terms_choose_what_a_plan_gets(ros, planner, trained):
    learner, send = planner
    plan, terms = estimator_of(trained()).robot.typical_states(5).swapaxes(0, 1), ["friction"]
    assert learner.set("plan_terms", terms).successful
    send(JOINTS, plan.tolist())
    (answer,) = ros.until(lambda: learner.got["plan_torques"])
    expected = trained().feed_forward(*plan, terms=terms)
    np.testing.assert_allclose([point.effort for point in answer.points], expected, atol=1e-9)


def test_a_malformed_plan_is_refused_with_the_reason(ros, planner, readings):
    learner, send = planner
    learner.send(clean(readings[:1]))
    point = [0.0] * 7
    for names, plan, reason in [
        (JOINTS, [[], [], []], "it has 0 points"),
        (JOINTS, [[point] * 10_001] * 3, "it has 10001 points"),
        (JOINTS[:6], [[point]] * 3, "give panda_joint1"),
        ([f"right_{name}" for name in JOINTS], [[point]] * 3, "its joints are right_"),
        (JOINTS, [[point], [point], [[]]], "point 0 has 0 accelerations"),
        (JOINTS, [[point], [[np.nan] * 7], [point]], "point 0: velocity must be finite"),
        (
            JOINTS,
            [[point], [point], [[0.0, 150.0, *point[2:]]]],
            "of panda_joint2, whose limit is 87",
        ),
    ]:
        send(names, plan)
        ros.until(lambda reason=reason: reason in learner.process.log)
    assert learner.complaint(reason).startswith("plan refused")
    send(JOINTS, [[point]] * 3)
    assert len(ros.until(lambda: learner.got["plan_torques"])) == 1
    assert learner.process.stop() == 0
    assert "Traceback" not in learner.process.log


def test_a_plan_needs_terms_and_a_model_that_is_ready(ros, planner):
    learner, send = planner
    assert learner.trigger("reset").success
    send(JOINTS, [[[0.0] * 7]] * 3)
    learner.complaint("plan refused: the model is not ready")
    assert learner.set("plan_terms", "[]").successful
    send(JOINTS, [[[0.0] * 7]] * 3)
    assert "for a Franka inertia, friction" in learner.complaint("plan_terms is not set")
    assert not learner.got["plan_torques"]


def test_a_plans_process_has_the_nodes_priority_and_cannot_keep_it_from_ending(ros, planner):
    learner, send = planner
    send(JOINTS, [[], [], []])
    learner.complaint("plan refused")
    node = psutil.Process(learner.process.popen.pid)
    (worker,) = node.children()
    assert worker.nice() == node.nice()
    worker.suspend()
    send(JOINTS, [[], [], []])
    learner.report()
    assert learner.process.stop(signal.SIGTERM) == 0
    assert not worker.is_running()
