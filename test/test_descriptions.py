"""MuJoCo XML and xacro, in the place of a URDF."""

import mujoco
import numpy as np
import pytest

from benchmarks.robots import chain
from dense_armor_ros import checkpoint
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.errors import UrdfError

MESH = '<geom type="mesh" mesh="shell" mass="0" contype="0"/>'
ASSET = '<asset><mesh name="shell" file="not_here.stl"/></asset>'
ARM = f"""<mujoco model="arm">{ASSET}
  <default><joint armature="0.3" damping="1.5" frictionloss="0.7" range="-120 120"/></default>
  <worldbody><body name="base" pos="0 0 0.1" euler="0 20 0">
    <body name="upper" pos="0 0 0.2"><joint name="shoulder" axis="0 1 0" pos="0.02 0 0" ref="15"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.04"/>{MESH}
      <body name="lower" pos="0.3 0 0" euler="90 0 30"><joint name="elbow" axis="0 0 1"/>
        <joint name="reach" type="slide" axis="1 0 0" range="0 0.2"/>
        <inertial pos="0.1 0.02 0" euler="10 0 40" mass="1.2" diaginertia="0.01 0.02 0.025"/>
        <site name="tcp" pos="0.25 0 0"/></body></body></body>
    <body name="cube"><freejoint/><geom size="0.02"/></body></worldbody></mujoco>"""


def test_a_mujoco_model_gives_mujocos_torques_without_its_meshes():
    robot = Robot(Urdf(ARM))
    model = mujoco.MjModel.from_xml_string(ARM.replace(ASSET, "").replace(MESH, ""))
    model.dof_armature[:] = 0.0
    data, torque = mujoco.MjData(model), np.zeros(model.nv)
    assert (robot.names, robot.tip_frame) == (("shoulder", "elbow", "reach"), "tcp")
    for state in robot.typical_states(5):
        data.qpos[:3], data.qvel[:3] = state[:2]
        mujoco.mj_forward(model, data)
        data.qacc[:3] = state[2]
        mujoco.mj_rne(model, data, 1, torque)
        np.testing.assert_allclose(robot.torque(*state), torque[:3], atol=1e-6)


def test_its_drives_are_the_first_guess_and_its_checkpoint_stands_alone(tmp_path):
    (path := tmp_path / "arm.xml").write_text(ARM)
    checkpoint.save(learner := ArmLearner(path), tmp_path / "arm.npz")
    path.unlink()
    loaded = checkpoint.load(tmp_path / "arm.npz")
    model = estimator_of(loaded).model
    named = model.regressor.named(model.kalman.mean)
    drives = [named[name][0] for name in ("rotor_inertia", "viscous", "coulomb")]
    assert drives == pytest.approx([0.3, 1.5, 0.7])
    sample = Sample(0.0, [0.1] * 3, [0.5] * 3)
    np.testing.assert_array_equal(loaded.predict_one(sample), learner.predict_one(sample))


def test_a_xacro_file_is_expanded_with_its_includes(tmp_path):
    space = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
    included = f'<robot {space}><xacro:property name="first" value="waist"/></robot>'
    (tmp_path / "names.xacro").write_text(included)
    head, _, rest = chain(2).replace('"joint1"', '"${first}"').partition(">")
    text = f'{head} {space}><xacro:include filename="names.xacro"/>{rest}'
    (tmp_path / "arm.urdf.xacro").write_text(text)
    assert ArmLearner(tmp_path / "arm.urdf.xacro").joint_names == ("waist", "joint2")
    (tmp_path / "names.xacro").unlink()
    with pytest.raises(UrdfError, match=r"names\.xacro"):
        ArmLearner(tmp_path / "arm.urdf.xacro")


def test_a_faulty_mujoco_model_is_refused_with_mujocos_reason():
    with pytest.raises(UrdfError, match=r"not valid for MuJoCo.*axes"):
        Urdf(ARM.replace('axis="0 0 1"', 'axes="0 0 1"'))


def test_a_mujoco_file_may_have_any_name_a_mesh_that_does_not_count_and_an_idle_coupling(tmp_path):
    unused = '<geom type="mesh" mesh="shell" group="1"/>'
    idle = '<equality><joint joint1="elbow" joint2="shoulder" active="false"/></equality>'
    text = ARM.replace(MESH, unused).replace(ASSET, f'<compiler inertiagrouprange="0 0"/>{ASSET}')
    (path := tmp_path / "arm.mjcf").write_text(text.replace("</mujoco>", f"{idle}</mujoco>"))
    assert Robot(Urdf(path)).moves_like(Robot(Urdf(ARM)))
