"""`ros2 launch` itself, with `learner.launch.py`. It needs the package built and sourced."""

import shutil
import signal
import subprocess

import numpy as np
import pytest

from dense_armor_ros._common.message import Message
from test.messages import JOINTS, clean

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="`ros2 launch` is not installed")
LAUNCH = ["ros2", "launch", "--noninteractive", "dense_armor_ros", "learner.launch.py"]


def test_the_arguments_reach_the_node(ros, readings, tmp_path):
    from test.ros import Learner, Process

    namespace = ros.namespace()
    (tmp_path / "p.yaml").write_text(
        "/**: {ros__parameters: {optimizer: sgd, gravity: [0, 0, -9.81]}}"
    )
    arguments = [f"namespace:={namespace}", "optimizer:=Adam", f"params_file:={tmp_path}/p.yaml"]
    arguments += [f"joint_states:={namespace}/driver/joint_states", "use_sim_time:=false"]
    arguments += ["learning:=false", "effort_scale:=[1, 1, 1, 1, 1, 1, 1]", "max_rates:=10"]
    process = Process([*LAUNCH, *arguments], tmp_path / "launch.log")
    try:
        learner = Learner(ros, namespace, process)
        learner.namespace += "/driver"
        assert len(learner.send(clean(readings[:20]))) == 20
        values = learner.values()
        assert (values["optimizer"], values["learning"]) == ("adam", "False")
        assert "Did you mean 'max_rate'" in process.log
    finally:
        assert process.stop(signal.SIGINT) == 0


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("params_file:=absent.yaml", "cannot read parameter file"),
        ("optimizer:=adamw", "Did you mean 'adam'"),
        ("urdf:=absent.urdf", "cannot read URDF"),
    ],
)
def test_a_mistake_ends_the_launch(argument, message):
    result = subprocess.run([*LAUNCH, argument], capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert message in result.stdout + result.stderr


def test_a_pushed_namespace_is_followed(ros, tmp_path):
    from test.ros import Learner, Process

    namespace = ros.namespace()
    (tmp_path / "cell.launch.xml").write_text(f"""<launch><group>
        <push_ros_namespace namespace="{namespace}"/>
        <include file="$(find-pkg-share dense_armor_ros)/launch/synthetic.launch.py"/>
    </group></launch>""")
    process = Process([*LAUNCH[:3], tmp_path / "cell.launch.xml"], tmp_path / "launch.log")
    try:
        learner = Learner(ros, f"{namespace}/synthetic", process)
        assert ros.until(lambda: learner.got["predicted"])
    finally:
        assert process.stop(signal.SIGINT) == 0


def test_each_of_the_arms_gets_a_learner_with_its_own_files(ros, readings, tmp_path):
    from test.ros import Learner, Process

    namespace = ros.namespace()
    arguments = [f"namespace:={namespace}", "arms:=left_,right_"]
    arguments += [f"checkpoint:={tmp_path}/a.npz", f"journal:={tmp_path}/journal"]
    process = Process([*LAUNCH, *arguments], tmp_path / "launch.log")
    try:
        left, right = (Learner(ros, f"{namespace}/{side}", process) for side in ("left", "right"))
        left.namespace = namespace
        names = [f"{side}_{joint}" for side in ("left", "right") for joint in JOINTS]
        for message in clean(readings[:100], names):
            left.send([Message(*message[:3], *(np.tile(each, 2) for each in message[3:6]))])
        assert ros.until(lambda: right.got["predicted"])[-1].name == names[7:]
    finally:
        assert process.stop(signal.SIGINT) == 0
    written = ["a-left.npz", "a-right.npz", "journal/left", "journal/right"]
    assert all((tmp_path / name).exists() for name in written)
