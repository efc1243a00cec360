"""Each part of the learner on its own."""

import ast
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest

from dense_armor_ros import arm
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._signals.motion_filter import MotionFilter
from dense_armor_ros._signals.motion_table import motion_table
from dense_armor_ros._signals.steps import StepEstimator
from dense_armor_ros.arm._model.descent import whitened_axes

ROBOT = Robot(Urdf("panda"))
REGRESSOR, ONES = Regressor(ROBOT), np.ones(7)
POSE, VELOCITY, ACCELERATION = ROBOT.typical_states(1)[0]
MOVING = Motion.exact(POSE, VELOCITY, ACCELERATION)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_no_module_imports_itself_by_way_of_others():
    def imported(path):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        return {node.module for node in nodes if isinstance(node, ast.ImportFrom)}

    graph = {
        f"{arm.__name__}.{p.stem}": imported(p) for p in Path(arm.__file__).parent.glob("*.py")
    }
    assert set(TopologicalSorter(graph).static_order()) >= set(graph)


@pytest.mark.parametrize("jitter_is_real", [False, True])
def test_the_clock_believes_jitter_only_if_the_travel_shows_it(rng, jitter_is_real):
    clock, stamped = StepEstimator(), rng.uniform(0.0005, 0.0035, 600)
    true = stamped if jitter_is_real else np.full(600, 0.002)
    steps = [
        clock.step(s, t * VELOCITY, VELOCITY, VELOCITY) for s, t in zip(stamped, true, strict=True)
    ]
    np.testing.assert_allclose(steps[300:], true[300:], atol=5e-5)


@pytest.mark.parametrize("step", [0.001, 0.02])
@pytest.mark.parametrize("reported", [True, False])
def test_every_filter_settles_on_a_steady_acceleration(step, reported):
    motion_filter = MotionFilter(ROBOT)
    for t in np.arange(0.0, 1.0, step):
        motion = motion_filter.update(t, POSE + 0.5 * t * t, t * ONES if reported else None)
    np.testing.assert_allclose(motion.accelerations[0], 1.0, atol=0.01)
    np.testing.assert_allclose(motion.accelerations[1:], 0.0, atol=0.01)
    assert (motion.activity, motion.hysteresis.min()) == (1.0, 1.0)


def test_a_slow_reversal_keeps_its_acceleration():
    motion_filter = MotionFilter(ROBOT)
    times = np.arange(-2.0, 1.0, 0.02)
    motions = [motion_filter.update(t, POSE + 0.15 * t * t, 0.3 * t * ONES) for t in times]
    np.testing.assert_allclose([motion.accelerations[0] for motion in motions[50:]], 0.3, rtol=0.02)


def test_a_held_reading_takes_no_time():
    motion_filter = MotionFilter(ROBOT)
    readings = ((0.0, 0.0), (0.02, 0.02), (0.03, 0.02), (0.04, 0.04))
    ages = [motion_filter.update(t, POSE + moved, ONES).age for t, moved in readings]
    assert ages == pytest.approx([0.0, 0.02, 0.02, 0.04])


def test_a_velocity_that_fits_neither_the_last_one_nor_the_travel_is_a_glitch():
    motion_filter = MotionFilter(ROBOT)
    for index in range(20):
        motion = motion_filter.update(0.02 * index, POSE + 0.02 * index, ONES + 3.0 * (index == 19))
    np.testing.assert_allclose(motion.velocity, 1.0)


def test_a_joint_whose_position_stands_still_has_no_acceleration(rng):
    motion_filter = MotionFilter(ROBOT)
    for index in range(100):
        position, velocity = POSE + rng.normal(0, 1e-6, 7), rng.normal(0, 0.01, 7) * (index > 0)
        motion = motion_filter.update(0.02 * index, position, velocity)
    assert abs(motion.accelerations).max() < 1e-3


def test_a_derived_velocity_hides_an_encoders_steps():
    motion_filter, times = MotionFilter(ROBOT), np.arange(0.0, 0.5, 0.001)
    positions = POSE + np.round(np.outer(0.35 * times, ONES), 4)  # 3 or 4 counts a sample
    speeds = [
        motion_filter.update(*each, None).velocity for each in zip(times, positions, strict=True)
    ]
    np.testing.assert_allclose(speeds[100:], 0.35, atol=0.035)


def test_the_regressor_gives_the_torque_of_a_load_and_of_friction():
    parameters, ball = (
        np.zeros(REGRESSOR.size),
        pin.Inertia(2.0, np.array([0.1, 0, 0.05]), np.eye(3)),
    )
    REGRESSOR.named(parameters)["load"][:] = ball.toDynamicParameters()
    REGRESSOR.named(parameters)["viscous"][:] = 3.0
    loaded = Robot(Urdf("panda"))
    loaded.model.inertias[7] += loaded.tip_placement.act(ball)
    rows, urdf, _ = REGRESSOR.compute(MOVING)
    expected = loaded.torque(POSE, VELOCITY, ACCELERATION) + 3.0 * VELOCITY
    np.testing.assert_allclose(urdf + parameters @ rows, expected, atol=1e-9)


def test_each_drive_acts_on_its_own_joint_with_its_own_shape():
    motion = Motion(motion_table(POSE, VELOCITY, np.outer([0.3, -0.6], ONES), MOVING.accelerations))
    rows, urdf, _ = REGRESSOR.compute(motion)
    sharp = np.tanh(VELOCITY / 0.03)
    for name, effect in {
        "rotor_inertia": ACCELERATION,
        "coulomb": sharp,
        "coulomb_soft": np.tanh(VELOCITY / 0.25),
        "hysteresis": 0.3 * ONES,
        "presliding": -0.6 * ONES,
        "load_friction": abs(urdf) * sharp,
        "offset": ONES,
        "spring": POSE - ROBOT.middle,
    }.items():
        np.testing.assert_allclose(rows[REGRESSOR.blocks[name]], np.diag(effect), err_msg=name)


def test_threads_do_not_share_the_regressors_rows():
    motions = [Motion.exact(*state) for state in ROBOT.typical_states(2)]
    expected = [REGRESSOR.compute(motion)[0] for motion in motions]

    def right(motion, rows):
        return all((REGRESSOR.compute(motion)[0] == rows).all() for _ in range(3000))

    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(right, motions, expected))


def test_only_friction_the_sensors_offsets_and_the_load_drift():
    stddev, drift = REGRESSOR.stddev, REGRESSOR.drift
    drifting = {name for name, block in REGRESSOR.named(drift).items() if block.any()}
    assert drifting == {"viscous", "coulomb", "offset", "load", "imu_bias"}
    assert (stddev[: REGRESSOR.learnable] > 0).all()


def test_the_last_site_is_the_tip():
    sites = Sites(ROBOT)
    np.testing.assert_allclose(
        sites.jacobians(POSE)[-1].T, ROBOT.tip_jacobian(POSE, True), atol=1e-12
    )
    assert (sites.links[0], sites.links[-1]) == ("panda_link1", "panda_link7")


def test_no_whitened_axis_moves_the_torque_by_much_more_than_a_nominal_error():
    axes = whitened_axes(REGRESSOR)
    rows = [REGRESSOR.compute(Motion.exact(*s))[0][: len(axes)] for s in ROBOT.typical_states(100)]
    sizes = np.sqrt(np.mean(np.sum((axes @ rows / REGRESSOR.nominal_error) ** 2, axis=2), axis=0))
    assert 0.5 < sizes.max() < 3.0
