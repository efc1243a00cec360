"""Ordinary set-ups: any unit of effort, IMUs as they come, and columns as people name them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.scenarios import PANDA, run
from dense_armor_ros._cli.main import main
from dense_armor_ros._common.message import ImuReading, imu_columns
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.recordings import read_recording
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.errors import RecordingError
from test.messages import JOINTS, clean
from test.test_check import write

AT_REST = np.array([0.0, 0.0, 9.81, 0.0, 0.0, 0.0])
WITH_IMU = Urdf("panda").text.replace(
    "</robot>",
    """<link name="imu_link"/><joint name="imu" type="fixed"><parent link="panda_link0"/>
    <child link="imu_link"/><origin rpy="3.14159265 0 0"/></joint></robot>""",
)
_FACTOR = st.builds(
    lambda sign, power: sign * 10.0**power, st.sampled_from([-1, 1]), st.floats(-3, 3)
)


def played(messages, **parameters):
    pipeline = Pipeline(Settings().changed(parameters))
    list(play(pipeline, messages))
    return pipeline


def with_imu(readings, values, frame=""):
    return [m._replace(imu=[ImuReading(m.stamp, frame, values)]) for m in clean(readings)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=6, suppress_health_check=list(HealthCheck))
@given(
    factors=st.one_of(_FACTOR, st.lists(_FACTOR, min_size=7, max_size=7)),
    per_radian=st.sampled_from([1.0, 1.0, 57.3]),
    rounded=st.booleans(),
)
def test_no_unit_sign_or_scale_ends_in_a_traceback(torques, readings, factors, per_radian, rounded):
    rounding = np.round if rounded else np.array
    spoiled = [r._replace(velocity=per_radian * r.velocity) for r in readings[:300]]
    path = write(JOINTS, spoiled, lambda effort: rounding(effort * factors))
    assert main(["check", path]) in (0, 1)
    assert main(["replay", path]) in (0, 1)


def test_one_sign_for_all_joints_is_advised_as_that(readings):
    pipeline = played([m._replace(effort=-m.effort) for m in clean(readings[:400])])
    pipeline.check_setup()
    assert [each.parameters for each in pipeline.findings()] == [{"effort_scale": [-1.0]}]


@pytest.mark.parametrize("learning", [True, False])
def test_an_effort_that_sticks_is_a_finding_and_moves_no_load(readings, learning):
    pipeline = played(clean(readings[:750]))
    pipeline.estimator.set_learning(learning)
    before, stuck = pipeline.estimator.payload.mass, np.arange(7) == 3
    later = clean(readings[750:1200])
    list(
        play(
            pipeline, [m._replace(effort=np.where(stuck, later[0].effort, m.effort)) for m in later]
        )
    )
    assert "stuck at one reading on panda_joint4" in str(pipeline.findings())
    assert pipeline.estimator.payload.mass == pytest.approx(before, abs=0.05)


def test_a_part_has_weight_on_a_tilted_arm_whose_effort_lacks_its_own():
    tilted = (3.0, 0.0, -9.34)
    robot, level, still = Robot(Urdf("panda"), gravity=tilted), Robot(Urdf("panda")), np.zeros(7)
    kilogram = robot.kilogram_at(np.zeros(3))

    def effort(time, position, velocity, measured, *_):
        weight = robot.gravity_regressor(position)[:, robot.tip_parameters] @ kilogram
        return (
            time,
            position,
            velocity,
            measured - level.torque(position, still, still) + weight * (time > 16.0),
        )

    learner = ArmLearner(gravity=[0, 0, 0], load_gravity=tilted)
    run(learner, [effort(*each) for each in PANDA.arm(21.0).readings()])
    parts = [event.part for event in learner.take_events() if event.kind == "load"]
    assert (parts, learner.contact) == (pytest.approx([1.0], abs=0.15), False)


@pytest.mark.parametrize(
    ("frame", "parameters"),
    [
        ("imu_link", {}),
        ("robot::imu_link::imu_sensor", {}),
        ("lbr/imu_link", {"frame_prefix": "lbr/"}),
        ("whatever", {"imu_frame": "imu_link"}),
    ],
)
def test_an_imu_is_found_under_each_name_of_its_frame(readings, frame, parameters):
    pipeline = played(with_imu(readings[:100], -AT_REST, frame), urdf=WITH_IMU, **parameters)
    assert pipeline.counts["learned"] > 70
    np.testing.assert_allclose(pipeline.base.motion.acceleration, AT_REST, atol=1e-6)


def test_an_imu_that_lies_on_its_side_is_named_and_the_model_is_never_ready(readings):
    pipeline = played(with_imu(readings[:500], AT_REST[[2, 1, 0, 3, 4, 5]]))
    pipeline.check_setup()
    assert [(f.cause, "IMU is turned" in f.message) for f in pipeline.findings()] == [("imu", True)]
    assert not pipeline.ready


def test_a_base_that_never_moved_blocks_no_export(torques, arm_csv):
    header, *rows = arm_csv.read_text().splitlines()
    lines = [",".join([header, *imu_columns()]), *(f"{row},0,0,9.81,0,0,0" for row in rows)]
    Path("arm.csv").write_text("\n".join(lines))
    torques("replay", "arm.csv", "--save", "arm.npz")
    torques("export", "arm.npz", "--out", "arm.hpp")
    assert "feed_forward" in Path("arm.hpp").read_text()


def first_message(arm_csv, tmp_path, titles, cells):
    header, row, *_ = arm_csv.read_text().splitlines()
    (path := tmp_path / "arm.csv").write_text(f"{header},{titles}\n{row},{cells}\n")
    return next(read_recording(path, JOINTS))[0]


@pytest.mark.parametrize(
    ("title", "cell"), [("part [kg]", 1.2), ("Part (g)", 1200), ("/torque_learner/part/data", 1.2)]
)
def test_a_parts_column_is_read_under_its_usual_titles(arm_csv, tmp_path, title, cell):
    assert first_message(arm_csv, tmp_path, title, cell).part == pytest.approx(1.2)


def test_an_imus_columns_are_read_under_their_topic(arm_csv, tmp_path):
    titles = ",".join(f"/base/{title}" for title in imu_columns())
    (reading,) = first_message(arm_csv, tmp_path, titles, "0,0,9.81,0,0,0").imu
    np.testing.assert_array_equal(reading.values, AT_REST)


def test_a_title_that_is_nearly_an_announcements_is_refused(arm_csv, tmp_path):
    with pytest.raises(RecordingError, match="Did you mean 'part'"):
        first_message(arm_csv, tmp_path, "part_mass", 1.2)


@pytest.mark.parametrize("prefix", ["fp3_", "fr3v2_1_"])
def test_each_franka_is_known_and_gives_its_frames(readings, prefix):
    names = [name.replace("panda_", prefix) for name in JOINTS]
    pipeline = played(clean(readings[:30], names), frame_prefix="left/")
    assert (pipeline.names, pipeline.tf_frame("panda_link7")) == (names, f"left/{prefix}link7")


def test_an_empty_arm_shows_no_load(trained):
    estimator = estimator_of(trained())
    assert (abs(estimator.payload.mass) > 0.0, estimator.is_loaded) == (True, False)
