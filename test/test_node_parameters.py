"""Parameters at the start and while the node runs."""

import subprocess
import sys

import numpy as np
import pytest

from dense_armor_ros._stream.settings import PARAMETERS
from dense_armor_ros.optim._presets import OPTIMIZERS
from test.messages import clean
from test.test_settings import CONFIG


def test_each_yaml_selects_its_optimizer_for_the_synthetic_arm(ros, optimizer_name):
    learner = ros.learner(arguments=["--params-file", CONFIG / f"{optimizer_name}.yaml"])
    arm = ros.start("synthetic_arm", learner.namespace)
    ros.until(lambda: len(learner.got["predicted"]) > 25)
    assert learner.values()["optimizer"] == optimizer_name
    assert (arm.stop(), learner.process.stop()) == (0, 0)


def test_parameters_are_described_and_read_as_people_type_them(ros, tmp_path):
    from rcl_interfaces.srv import DescribeParameters, GetParameters

    file = tmp_path / "p.yaml"
    file.write_text(
        "/**: {ros__parameters: "
        "{optimizer: Adam, sgd.lr: 1, gravity: [0, 0, -9.8], effort_scale: []}}"
    )
    learner = ros.learner({"adam.lr": "'1e-3'"}, ["--params-file", file])
    request = GetParameters.Request(names=["optimizer", "sgd.lr", "adam.lr", "gravity"])
    name, one, small, gravity = ros.call(
        GetParameters, learner.name, "get_parameters", request
    ).values
    assert (name.string_value, one.double_value, small.double_value) == ("adam", 1.0, 0.001)
    assert list(gravity.double_array_value) == [0.0, 0.0, -9.8]
    request = DescribeParameters.Request(names=list(PARAMETERS))
    described = ros.call(DescribeParameters, learner.name, "describe_parameters", request)
    assert [d.description for d in described.descriptors] == [s.doc for s in PARAMETERS.values()]


@pytest.mark.parametrize(
    ("parameters", "file", "message"),
    [
        ({"optimiser": "sgd"}, None, "Did you mean 'optimizer'"),
        ({"optimizer": "sdg"}, None, "Did you mean 'sgd'"),
        ({"sgd.lr": -1}, None, "sgd.lr must be a finite number above 0"),
        ({"urdf": "absent.urdf"}, None, "cannot read URDF"),
        ({"gravity": "[0, 0"}, None, "bad ROS arguments"),
        ({"use_sim_time": 1}, None, "use_sim_time"),
        ({}, "", "cannot read parameter file"),
        ({}, "learner: {ros__parameters: {optimizer: sgd}}", "no block for the node"),
        ({}, "/**: {ros__parameters: {adam: {rl: 1}}}", "Did you mean 'adam.lr'"),
    ],
)
def test_a_mistake_stops_the_start_with_one_message(ros, tmp_path, parameters, file, message):
    if file:
        (tmp_path / "p.yaml").write_text(file)
    assert message in ros.refusal(
        parameters, [] if file is None else ["--params-file", tmp_path / "p.yaml"]
    )


@pytest.mark.parametrize(("given", "followed"), [({}, True), ({"use_sim_time": "false"}, False)])
def test_use_sim_time_comes_from_a_file_unless_an_argument_says_otherwise(
    ros, tmp_path, given, followed
):
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {use_sim_time: 'true'}}")
    learner = ros.learner(given, ["--params-file", tmp_path / "p.yaml"])
    subscribers = ros.node.get_subscriptions_info_by_topic("/clock")
    assert any(info.node_namespace == learner.namespace for info in subscribers) == followed


def test_the_synthetic_arm_refuses_an_unknown_fault(ros):
    assert "Did you mean 'push'" in ros.refusal({"fault": "psh"}, executable="synthetic_arm")


def test_live_changes_keep_what_was_learned(ros, readings):
    learner, messages = ros.learner(), iter(clean(readings))

    def error(count):
        batch = [next(messages) for _ in range(count)]
        return np.mean((learner.send(batch) - [m.effort for m in batch]) ** 2) ** 0.5

    error(600)
    for name in OPTIMIZERS:
        assert learner.set("optimizer", name.upper()).successful
        assert error(30) < 0.12
    assert learner.set("optimizer", "sgd").successful
    assert learner.set("sgd.lr", "5e-3").successful

    for name, value, reason in [
        ("optimizer", "adamw", "Did you mean 'adam'"),
        ("sgd.lr", 0, "above 0"),
        ("learning", 3.5, "true or false"),
        ("urdf", "topic", "read-only"),
    ]:
        result = learner.set(name, value)
        assert not result.successful
        assert reason in result.reason

    assert learner.set("learning", False).successful
    assert error(30) < 0.12
    values = learner.values()
    assert (values["optimizer"], values["skipped_learning_off"]) == ("sgd", "30")
    assert learner.trigger("reset").success
    assert error(30) > 0.25


def test_divergence_is_reported_and_the_output_stays_sound(ros, readings):
    learner, messages = ros.learner({"optimizer": "sgd"}), clean(readings[:800])
    learner.send(messages[:500])
    assert learner.set("sgd.lr", 9).successful
    assert abs(learner.send(messages[500:]) - [m.effort for m in messages[500:]]).max() < 2.0
    assert "the filter's estimate" in learner.complaint("sgd diverged")


def test_qos_overrides_work_or_are_refused(ros, tmp_path):
    from rclpy.qos import ReliabilityPolicy

    key = "qos_overrides./arm/joint_states.subscription.reliability"
    (tmp_path / "p.yaml").write_text(f"/**: {{ros__parameters: {{{key}: reliable}}}}")
    remap = ["-r", "joint_states:=/arm/joint_states"]
    ros.learner(arguments=[*remap, "--params-file", tmp_path / "p.yaml"])
    (found,) = ros.until(lambda: ros.node.get_subscriptions_info_by_topic("/arm/joint_states"))
    assert found.qos_profile.reliability == ReliabilityPolicy.RELIABLE
    assert "has no effect" in ros.refusal(arguments=["--params-file", tmp_path / "p.yaml"])
    assert "Did you mean 'reliable'" in ros.refusal({key: "relaible"}, remap)


def test_help_starts_no_node():
    command = [sys.executable, "-m", "dense_armor_ros._nodes.main", "torque_learner", "--help"]
    assert subprocess.check_output(command, text=True, timeout=30).startswith(
        "usage: torque_learner"
    )
