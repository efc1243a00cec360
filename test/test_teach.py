"""`torques teach`."""

from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
import yaml
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import BPoly

from benchmarks.robots import chain
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._tools.teach.bounds import Bounds
from test.test_export import MASSLESS, MIXED

HOME = "-0.2,-0.1,0,-2,0,2,0.8"


def table(torques, *options):
    output = torques("teach", "--out", "motion.csv", *options).out
    assert "knows nothing of obstacles" in output
    rows = np.loadtxt("motion.csv", delimiter=",", skiprows=1)
    return rows[:, 0], *np.split(rows[:, 1:], 3, axis=1)


def test_the_motion_is_smooth_from_rest_to_rest_and_keeps_the_limits(torques):
    limits = (
        "--range",
        "0.7,0.7,0.7,0.7,0.7,0.7,0",
        "--speed",
        0.3,
        "--min-height",
        0.35,
        "--tool-speed",
        2,
    )
    time, q, v, a = table(torques, "--start", HOME, "--duration", 10, *limits)
    robot, start = Robot(Urdf("panda")), np.array(HOME.split(","), float)
    assert time[-1] == 10
    np.testing.assert_array_equal(q[[0, -1]], [start, start])
    assert not np.any([v[[0, -1]], a[[0, -1]]])
    for whole, rate in ((q - start, v), (v, a)):
        np.testing.assert_allclose(cumulative_trapezoid(rate, time, axis=0), whole[1:], atol=0.01)
    assert abs(np.diff(a, axis=0)).max() < 0.2 * abs(a).max()
    assert abs(q - start).max() <= 0.7
    assert (abs(v) <= 0.3 * robot.speed_limit).all()
    assert np.ptp(q[:, :6], axis=0).min() > 0.3
    assert np.ptp(q[:, 6]) == 0
    heights = []
    for pose in q:
        pin.framesForwardKinematics(robot.model, robot.data, pose)
        heights.append(robot.data.oMf[robot.tip].translation[2])
    assert min(heights) >= 0.35


@pytest.mark.parametrize(
    ("urdf", "start"),
    [(chain(1), [2.0]), (MIXED, [7.0, 0.1, 0.0]), (MASSLESS, [0.0] * 3), (chain(14), [0.1] * 14)],
    ids=["one at its stop", "mixed", "massless", "fourteen"],
)
def test_any_arm_moves_within_its_stops(torques, urdf, start):
    Path("arm.urdf").write_text(urdf)
    options = "--urdf", "arm.urdf", "--start", start, "--duration", 5, "--min-height", -2
    robot, q = Robot(Urdf(urdf)), table(torques, *options)[1]
    assert (((q >= robot.lower) & (q <= robot.upper)) | robot.continuous).all()
    assert np.ptp(q, axis=0).min() > 0.01


@pytest.mark.parametrize(("options", "limit"), [([], 5.0), (["--acceleration", 1], 1.0)])
def test_the_acceleration_keeps_its_limit_and_a_name_stays_text(torques, options, limit):
    Path("arm.urdf").write_text(chain(2).replace('"joint1"', '"=1+1"'))
    *_, a = table(
        torques,
        "--urdf",
        "arm.urdf",
        "--start",
        "0,0",
        "--speed",
        1,
        "--duration",
        8,
        "--tool-speed",
        9,
        *options,
    )
    assert 0.9 * limit < abs(a).max() <= limit
    assert Path("motion.csv").read_text().startswith("time,'=1+1/position")


def test_a_controller_interpolates_the_goal_to_the_same_motion(torques):
    Path("arm.urdf").write_text(chain(2))
    options = "--urdf", "arm.urdf", "--start", "0,0", "--duration", 6.1
    time, q, *_ = table(torques, *options)
    torques("teach", *options, "--out", "goal.yaml")
    goal = yaml.safe_load(Path("goal.yaml").read_text())["trajectory"]
    assert goal["joint_names"] == ["joint1", "joint2"]
    stamps = [point.pop("time_from_start") for point in goal["points"]]
    times = [stamp["sec"] + 1e-9 * stamp["nanosec"] for stamp in stamps]
    states = np.array([list(point.values()) for point in goal["points"]])
    assert times[0] == 3.0  # time to get to the first pose
    np.testing.assert_allclose(
        BPoly.from_derivatives(times, states[..., 1])(time + 3.0), q[:, 1], atol=1e-6
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--start", "0,0"], "has 2 values: give 7"),
        (["--start", "0,0,0,0,0,0,0"], "panda_joint4 at 0, outside"),
        (["--min-height", 0.6], "under --min-height 0.6"),
        (["--range", 0], "--range needs"),
        (["--speed", 40], "a share of the limits"),
        (["--acceleration", 0], "must be above 0"),
        (["--tool-speed", 0], "must be above 0"),
        (["--approach", 0], "must be 1 to 300"),
        (["--duration", 1], "must be 5 to 300"),
        (["--out", "motion.txt"], "must end in one of"),
    ],
)
def test_mistakes_get_one_message_and_no_file(torques, options, cause):
    assert cause in torques.error("teach", "--start", HOME, "--out", "motion.csv", *options)
    assert not list(Path().iterdir())


def test_by_default_the_tool_is_slow_and_the_command_says_what_speed_would_add(torques):
    output = torques("teach", "--start", HOME, "--duration", 10, "--out", "a.csv").out
    assert "A faster motion, with --tool-speed 1," in output
    q, v, _ = np.split(np.loadtxt("a.csv", delimiter=",", skiprows=1)[:, 1:], 3, axis=1)
    robot = Robot(Urdf("panda"))
    speeds = [
        np.linalg.norm(robot.tip_jacobian(at)[:3] @ rate) for at, rate in zip(q, v, strict=True)
    ]
    assert 0.2 < max(speeds) <= 0.25


def test_no_pose_brings_the_hand_to_the_arms_own_column():
    robot, start = Robot(Urdf("panda")), np.array(HOME.split(","), float)
    bounds = Bounds(robot, start, [3.0], 1.0, -1.0, tool_speed=9.0)
    folded = np.array([0.0, 0.0, 0.0, -3.0, 0.0, 1.2, 0.8])
    allowed = [bounds.allow(np.arange(2.0), np.array([pose, pose])) for pose in (start, folded)]
    assert allowed == [True, False]
