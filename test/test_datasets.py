import numpy as np
import pytest

from benchmarks.robots import chain
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.datasets import Fault, SyntheticArm
from dense_armor_ros.errors import SettingError


def columns(arm):
    return [np.array(column) for column in zip(*arm.readings(), strict=True)]


def test_a_seed_repeats_exactly():
    arm = SyntheticArm("panda", period_s=1.0, rate_hz=50.0, n_cycles=2, seed=0)
    stream = list(arm.stream())
    assert len(stream) == 100
    assert {"q_0", "qd_0", "tau_0", "tau_6"} <= set(stream[0][0])
    assert stream == list(arm.stream()) == list(SyntheticArm("panda").stream())
    assert stream != list(SyntheticArm("panda", seed=1).stream())


@pytest.mark.parametrize("urdf", ["panda", chain(["continuous", "prismatic", "revolute"])], ids=len)
@pytest.mark.parametrize("period", [0.5, 10.0, 60.0])
def test_motion_is_smooth_and_inside_the_limits(urdf, period):
    robot = Robot(Urdf(urdf))
    time, position, velocity, *_ = columns(SyntheticArm(urdf, period, 400 / period, n_cycles=3))
    assert ((position > robot.lower) & (position < robot.upper)).all()
    assert (abs(velocity) < robot.speed_limit).all()
    np.testing.assert_allclose(np.gradient(position, time, axis=0)[1:-1], velocity[1:-1], atol=0.03)


@pytest.mark.parametrize("kind", ["payload", "friction", "push"])
def test_a_fault_changes_the_torque_just_while_it_is_labelled(kind):
    healthy = columns(SyntheticArm("panda"))[3]
    time, _, _, effort, label, _ = columns(
        SyntheticArm("panda", faults=[Fault(kind, 0.5, duration=1.0)])
    )
    np.testing.assert_array_equal(label, (time >= 0.5) & (time < 1.5))
    np.testing.assert_array_equal(label, (effort != healthy).any(axis=1))


def test_friction_has_the_published_height():
    friction = SyntheticArm("panda")._plant._friction
    height = friction.torque(np.full(7, 10.0)) - friction.torque(np.full(7, -10.0))
    np.testing.assert_allclose(height[[0, 3]], [0.54615, 1.2794])
    assert not friction.torque(np.zeros(7)).any()


def test_bad_arguments_are_refused():
    with pytest.raises(SettingError, match="rate_hz must be"):
        SyntheticArm("panda", rate_hz=0)
    with pytest.raises(SettingError, match="Did you mean 'payload'"):
        Fault("paylaod")
