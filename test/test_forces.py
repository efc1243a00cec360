"""A force is not a load, is no sign of brakes, and comes with its standard deviation."""

import numpy as np
import pytest

from benchmarks.scenarios import HEAVY, PANDA, run, standing
from dense_armor_ros import checkpoint
from dense_armor_ros._common.message import Message
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault, SyntheticArm
from dense_armor_ros.errors import SampleError, SettingError
from test.marks import known_miss
from test.messages import JOINTS
from test.test_check import write

ROBOT = estimator_of(ArmLearner()).robot
UP, STILL = np.array([0.0, 0.0, 1.0]), np.zeros(7)


def pushed(readings, force):
    """Add a force on the tip, in the base's axes, that is a function of time."""
    for time, position, velocity, effort, *_ in readings:
        yield (
            time,
            position,
            velocity,
            effort - force(time) @ ROBOT.tip_jacobian(position, True)[:3],
        )


@pytest.mark.parametrize("seconds", [1.0, 5.0])
def test_a_weight_that_builds_up_is_a_force(trained, readings, seconds):
    def force(time):
        return -20.0 * UP * np.clip((time - 22.0) / seconds, 0, 1) * (time < 22.5 + seconds)

    result = run(trained(), pushed(readings[1000:1500], force))
    assert result.contact[
        (result.time > 22.0 + 0.3 * seconds) & (result.time < 22.5 + seconds)
    ].all()
    assert np.ptp(result.mass) < 0.05


def test_an_arm_cannot_lose_more_than_it_holds(trained):
    result = run(trained(), standing(8.0, [(2.0, 7.0, 30.0 * UP)]))
    assert result.contact[105:350].all()
    assert np.ptp(result.mass) < 0.05


@pytest.mark.parametrize("newtons", [-20.0, 8.0])
def test_when_loads_are_announced_a_press_of_any_length_keeps_its_force(trained, newtons):
    learner = trained()
    learner.payload_mode = "Announced"
    result = run(learner, standing(40.0, [(2.0, 50.0, newtons * UP)]))
    assert result.contact[105:].all()
    assert np.ptp(result.mass) < 0.05
    assert np.linalg.norm(learner.external_wrench[:3]) == pytest.approx(abs(newtons), rel=0.1)


def test_when_loads_are_announced_the_one_at_the_start_is_weighed_and_may_fall(trained):
    learner = trained()
    learner.payload_mode = "announced"
    result = run(learner, PANDA.arm(8.0, faults=[Fault("payload", 0.0, 1.0, 4.0)]).readings())
    assert result.mass_at(3.0) - result.mass[-1] == pytest.approx(1.0, abs=0.1)
    assert [e.kind for e in learner.take_events()].count("dropped") == 1


def test_the_payload_mode_is_checked():
    with pytest.raises(SettingError, match="Did you mean 'announced'"):
        ArmLearner().payload_mode = "anounced"


def test_a_press_that_bears_the_arms_weight_stays_a_contact(trained):
    learner, pose = trained(), np.array([0.0, 0.9, 0.0, -1.0, 0.0, 1.9, 0.8])
    learner.payload_mode, effort = (
        "announced",
        learner.feed_forward(pose, STILL, STILL, terms=GROUPS),
    )
    bearing, *_ = np.linalg.lstsq(ROBOT.tip_jacobian(pose, True)[:3].T, effort, rcond=None)
    noise = np.random.default_rng(0).normal(0.0, 0.05, (250, 7))
    at_rest = [(index / 50, pose, STILL, effort + each) for index, each in enumerate(noise)]
    samples = list(pushed(at_rest, lambda time: bearing * (time >= 2.0)))
    assert np.linalg.norm(samples[-1][3]) < 0.15 * np.linalg.norm(effort)
    assert run(learner, samples).contact[105:].all()


@pytest.mark.parametrize("velocity", [STILL, STILL + 1e-12, []], ids=["zero", "tiny", "none"])
def test_a_push_on_a_standing_arm_without_noise_is_flagged(velocity):
    pose = next(standing(1.0))[1]
    rest = [
        (t, pose, velocity, ROBOT.torque(pose, STILL, STILL).copy()) for t in np.arange(200) / 50
    ]
    samples = pushed(rest, lambda time: np.array([10.0, 0.0, 0.0]) * (2.0 <= time < 3.0))
    steps = play(Pipeline(Settings()), (Message(1 + t, t, JOINTS, *rest) for t, *rest in samples))
    contact = np.array([step.contact for step in steps])
    assert contact[103:150].all()
    assert not (contact[:100].any() or contact[165:].any())


@pytest.mark.parametrize(
    ("taught", "share", "rate"),
    [(True, None, 1.0), (False, 0.05, 0.3), (False, 0.08, 1.0)],
)
def test_a_geared_arm_may_hold_a_drifting_torque_within_its_stiction(taught, share, rate):
    learner, rng = ArmLearner(HEAVY.urdf), np.random.default_rng(0)
    robot = estimator_of(learner).robot
    run(learner, HEAVY.arm(10.0 * taught + 0.02).readings())
    pose, still = robot.middle + 0.3, np.zeros(6)
    friction = (
        share * robot.effort_limit if not taught else estimator_of(learner).model.stiction.expected
    )
    weight, phases = robot.torque(pose, still, still).copy(), np.arange(6)
    samples = (
        (
            t,
            pose,
            rng.normal(0, 1e-3, 6),
            weight + friction * np.sin(rate * t + phases) + rng.normal(0, 1, 6),
        )
        for t in np.arange(20.0, 35.0, 0.02)
    )
    assert not run(learner, samples).contact.any()


def test_a_clamp_on_a_geared_arm_is_flagged_at_about_twice_its_friction():
    learner = ArmLearner(HEAVY.urdf)
    run(learner, HEAVY.arm(15.0).readings())
    estimator, rng = estimator_of(learner), np.random.default_rng(0)
    friction, still = estimator.model.stiction.expected, np.zeros(6)
    for time in np.arange(0.0, 10.0, 0.02):  # all joints creep against a torque that grows
        x = Sample(time, estimator.robot.middle + 0.01 * time, still + 0.01)
        share = max(time - 1.0, 0.0)
        learner.learn_one(x, learner.predict_one(x) + share * friction + rng.normal(0, 2.0, 6))
        if learner.contact:
            break
    assert 1.0 < share < 2.5


def share_within_two_stddev(learner, readings):
    inside = []
    for time, position, velocity, effort, *_ in readings:
        learner.learn_one(Sample(time, position, velocity), effort)
        inside.append(abs(learner.external_wrench) < 2 * learner.external_wrench_stddev)
    return np.mean(inside[25:])


@pytest.mark.parametrize("moving", [False, True])
def test_the_wrenchs_stddev_covers_its_errors(trained, readings, moving):
    assert share_within_two_stddev(trained(), readings[1000:1500] if moving else standing(10)) > 0.9


@pytest.mark.parametrize("moving", [False, True])
def test_the_wrenchs_stddev_is_no_wider_than_its_errors(trained, readings, moving):
    learner, errors = trained(), []
    for time, position, velocity, effort, *_ in readings[1000:1500] if moving else standing(10):
        learner.learn_one(Sample(time, position, velocity), effort)
        errors.append(learner.external_wrench / learner.external_wrench_stddev)
    too_wide = 1.0 / np.sqrt(np.mean(np.square(errors[25:])))
    cause = "it allows for stiction and for errors of the model, which this simulated arm lacks"
    known_miss(too_wide, 1.29, 4.0, cause)  # from that factor on, 99% are within 2 stddev


def test_the_wrench_is_the_one_that_acts_on_the_arm(trained):
    learner, samples = trained(), list(standing(3.0, [(2.0, 9.0, 15.0 * UP)]))
    run(learner, samples)
    velocity_of_tip = [ROBOT.tip_jacobian(samples[0][1], axes)[:3] for axes in (True, False)]
    to_base = velocity_of_tip[0] @ np.linalg.pinv(velocity_of_tip[1])
    np.testing.assert_allclose(to_base @ learner.external_wrench[:3], 15.0 * UP, atol=1.0)


def test_a_tare_zeroes_the_wrench_until_the_arm_moves_away_and_teaches_nothing(trained, readings):
    def lean(time):
        return np.array([15.0, 0.0, 0.0]) * (time > 1.0)

    learner, twin = trained(), trained()
    with pytest.raises(SampleError, match="nothing to tare"):
        learner.tare()
    samples = list(pushed([*standing(3.0), *readings[1000:1030]], lean))
    run(learner, samples[:100])
    run(twin, samples[:100])
    learner.tare()
    errors = [run(each, samples[100:150]).error for each in (learner, twin)]
    assert (
        np.linalg.norm(learner.external_wrench) < 1.5 < 13.0 < np.linalg.norm(twin.external_wrench)
    )
    np.testing.assert_array_equal(*errors)
    run(learner, samples[150:])
    run(twin, samples[150:])
    np.testing.assert_array_equal(learner.external_wrench, twin.external_wrench)


def test_near_a_singular_pose_the_stddev_covers_a_force_that_the_joints_hardly_feel(trained):
    learner, rng = trained(), np.random.default_rng(0)
    upright = np.array([0.0, 0.0, 0.0, -0.47, 0.0, 2.9, 0.8])
    jacobian = ROBOT.tip_jacobian(upright)
    weakest = np.linalg.svd(jacobian[:3])[0][:, -1]
    effort = learner.feed_forward(upright, STILL, STILL, terms=GROUPS)
    for time in np.arange(0.0, 4.0, 0.02):
        of_force = 20.0 * (time > 2.0) * weakest @ jacobian[:3]
        learner.learn_one(Sample(time, upright, STILL), effort - of_force + rng.normal(0, 0.05, 7))
    error = learner.external_wrench[:3] - 20.0 * weakest
    assert (abs(error) < 2.0 * learner.external_wrench_stddev[:3]).all()


@pytest.mark.parametrize("mode", ["auto", "announced"])
def test_a_slow_press_that_rises_in_steps_stays_a_force(trained, mode):
    learner = trained()
    learner.payload_mode = mode
    steps = [(2.0 + 3.0 * index, 99.0, 2.0 * UP) for index in range(8)]
    result = run(learner, standing(30.0, steps))
    assert np.ptp(result.mass) < 0.02
    assert np.linalg.norm(learner.external_wrench[:3]) == pytest.approx(16.0, abs=1.5)


def test_a_contacts_force_is_the_wrenchs_peak_even_if_the_stream_ends_in_it(torques, trained):
    checkpoint.save(trained(), "a.npz")
    samples = pushed(standing(6.0), lambda time: 25.0 * UP * np.clip(time - 2.0, 0.0, 3.0))
    summary = torques.json("replay", write(JOINTS, samples), "--load", "a.npz")
    (event,) = [event for event in summary["events"] if event["kind"] == "contact"]
    assert (event["end"], event["force"]) == pytest.approx((5.98, 75.0), rel=0.03)
    assert summary["contact_events"][0]["force"] == event["force"]


@pytest.mark.soak
def test_sensors_that_drift_while_the_arm_is_parked_are_named_as_offsets_and_as_no_load(trained):
    learner, rng = trained(), np.random.default_rng(0)
    readings = list(PANDA.arm(50.0).readings())
    run(learner, readings[1000:2000])
    learner.take_events()
    drift = np.array([0.0, -3.0, 1.0, 3.0, 0.0, 0.5, 0.0])
    pose = readings[2000].position
    at_rest = learner.feed_forward(pose, STILL, STILL, terms=GROUPS)
    parked = (
        (41.0 + t, pose, STILL, at_rest + drift * t / 300.0 + rng.normal(0, 0.05, 7))
        for t in np.arange(0.0, 300.0, 0.02)
    )
    masses = [run(learner, parked).mass]
    moving = [(301.0 + r.time, r.position, r.velocity, r.effort + drift) for r in readings[2000:]]
    masses.append(run(learner, moving).mass)
    events = learner.take_events()
    named = [e for e in events if e.kind == "wear" and e.quantity == "offset" and e.start < 349.0]
    assert {"panda_joint2", "panda_joint4"} <= {event.joint for event in named}
    assert "load" not in {event.kind for event in events}
    assert np.ptp(np.concatenate(masses)) < 0.1


def test_at_1_khz_the_wrench_has_its_stated_delay_however_often_it_is_read():
    readings = SyntheticArm("panda", 10.0, 1000.0, 0.6).readings()
    often, seldom = ArmLearner(), ArmLearner()
    sizes = []
    for index, (*x, effort) in enumerate(pushed(readings, lambda time: 80 * UP * (time > 5.5015))):
        for learner in (often, seldom):
            learner.learn_one(Sample(*x), effort)
        wrench, stddev = often.external_wrench, often.external_wrench_stddev
        sizes.append(np.linalg.norm(wrench[:3]))
        if index % 7 == 0:
            np.testing.assert_array_equal(seldom.external_wrench, wrench)
            np.testing.assert_array_equal(seldom.external_wrench_stddev, stddev)
    lag = round(1000 * estimator_of(often).wrench_delay)
    assert max(sizes[5400:5502]) < 8.0
    assert sizes[5502 + lag + 8] > 40.0
    np.testing.assert_allclose(sizes[5510 + 3 * lag :], 80.0, atol=8.0)
