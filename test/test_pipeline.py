import contextlib
import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.robots import chain
from benchmarks.scenarios import PANDA
from dense_armor_ros import checkpoint
from dense_armor_ros._common.message import Message
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros._signals.clock import Clock
from dense_armor_ros._stream.diagnostics.monitor import Monitor
from dense_armor_ros._stream.diagnostics.problems import problems
from dense_armor_ros._stream.joints import arms_in
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros._tools.replay.summary import cautions
from dense_armor_ros.arm._internal import learner_of
from dense_armor_ros.datasets import Fault
from dense_armor_ros.errors import SettingError
from test.messages import FINGERS, JOINTS, SUSPECT, UNUSABLE, clean, shuffled_among_fingers


def fed(messages, **options):
    pipeline = Pipeline(Settings(**options))
    steps = [step for step in play(pipeline, messages) if step.predicted is not None]
    return pipeline, np.array([step.predicted for step in steps])


def error(predicted, messages):
    return np.mean((predicted[-100:] - [m.effort for m in messages[-100:]]) ** 2) ** 0.5


@pytest.fixture
def messages(readings):
    return clean(readings[:500])


def test_order_and_fingers_change_nothing(messages):
    rng = np.random.default_rng(0)
    pipeline, predicted = fed([shuffled_among_fingers(message, rng) for message in messages])
    assert pipeline.names == JOINTS
    np.testing.assert_array_equal(predicted, fed(messages)[1])


@pytest.mark.parametrize(
    ("start", "prefix"),
    [
        ("fer_", ""),
        ("fr3_", ""),
        ("left_fr3_", ""),
        ("left_fr3_", "left_"),
        ("arm2_", "arm2_"),
        ("arm2_", "arm2"),
    ],
)
def test_a_pandas_joints_are_found_under_any_prefix(start, prefix):
    names = [f"{start}joint{number}" for number in range(1, 8)]
    others = [f"right_{name}" for name in JOINTS] if prefix else FINGERS
    assert arms_in(others + names, JOINTS, prefix) == [dict(zip(JOINTS, names, strict=True))]


def test_a_prefix_picks_one_arm_of_a_urdf_with_two():
    left, right = (chain(3).replace("joint1", f"{s}_1").replace("joint2", f"{s}_2") for s in "lr")
    right = right.replace('"link', '"r_link').replace("joint3", "r_3").replace('"tool0', '"r_tool0')
    mount = '<joint name="mount" type="fixed"><parent link="link0"/><child link="r_link0"/></joint>'
    both = left.replace("</robot>", mount) + right.replace("flange", "r_flange").partition(">")[2]
    pipeline = Pipeline(Settings(joint_prefix="r_"), both)
    assert pipeline.estimator.robot.names == ("r_1", "r_2", "r_3")
    assert pipeline.estimator.robot.tip_frame == "r_tool0"


@pytest.mark.parametrize("case", UNUSABLE)
def test_an_unusable_message_is_counted_and_leaves_the_weights_alone(messages, case):
    spoil, cause, predicts = UNUSABLE[case]
    pipeline, _ = fed(messages[:100])
    parameters = pipeline.estimator.served.snapshot.parameters.copy()
    assert (pipeline.predict(spoil(messages[100])) is not None) == predicts
    assert not (predicts and pipeline.learn())
    assert pipeline.counts[cause] == 1
    np.testing.assert_array_equal(pipeline.estimator.served.snapshot.parameters, parameters)
    predicted = np.array([step.predicted for step in play(pipeline, messages[101:])])
    assert error(predicted, messages) < 0.1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda i, m: m._replace(stamp=0.0),
        lambda i, m: m._replace(stamp=5.0),
        lambda i, m: m._replace(stamp=0.0 if i % 50 == 7 else m.stamp),
        lambda i, m: m._replace(stamp=m.stamp + 0.002 * math.sin(i * i)),
        lambda i, m: m._replace(stamp=m.stamp - 50.0 * (i > 250)),
        lambda i, m: m._replace(stamp=m.stamp + 50.0 * (i > 250)),
        lambda i, m: m._replace(velocity=[]),
        lambda i, m: m._replace(velocity=np.zeros(7)),
        lambda i, m: m._replace(velocity=np.full(7, math.nan)),
    ],
    ids=["zero", "stuck", "some zero", "jitter", "back", "gap", "no v", "zero v", "NaN v"],
)
def test_odd_stamps_and_velocities_are_still_learned_from(messages, spoil):
    pipeline, predicted = fed([spoil(index, message) for index, message in enumerate(messages)])
    assert pipeline.counts["learned"] > 450
    assert error(predicted, messages) < 0.15


def test_a_repeated_message_is_answered_but_not_learned_twice(messages):
    pipeline, predicted = fed([message for message in messages for _ in range(2)])
    assert pipeline.counts["repeated_stamp"] == 500
    np.testing.assert_array_equal(predicted[1::2], fed(messages)[1])


def test_joints_that_the_messages_lack_are_locked_until_they_turn_up(messages):
    short = [message._replace(names=JOINTS[:6]) for message in messages]
    pipeline, predicted = fed(short)
    assert (pipeline.names, predicted.shape) == (JOINTS[:6], (500, 6))
    pipeline = Pipeline(Settings())
    assert [len(step.names) for step in play(pipeline, [short[0], *messages[1:3]])] == [6, 7, 7]


def test_a_joint_that_turns_up_too_late_is_named(messages):
    pipeline, _ = fed([*(m._replace(names=JOINTS[:6]) for m in messages[:400]), *messages[400:]])
    assert dict(problems(pipeline, pipeline.counts))["late"].startswith(
        "panda_joint7 appeared only"
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [name for name in PARAMETERS if "." in name])
def test_no_accepted_hyper_parameter_gives_a_crash_or_a_non_finite_output(messages, name):
    tried = 0
    for value in (1e-320, 1e-12, 0.5, 1.0 - 1e-16, 1e12, 1e308):
        with contextlib.suppress(SettingError):
            pipeline = Pipeline(Settings(name.partition(".")[0]).changed({name: value}))
            steps = list(play(pipeline, messages[:60]))
            assert np.isfinite([[step.predicted, step.stddev] for step in steps]).all()
            tried += 1
    assert tried


def test_max_rate_thins_the_stream(messages):
    assert len(fed(messages, max_rate=20.0)[1]) == pytest.approx(200, abs=2)
    assert len(fed(messages, max_rate=50.0)[1]) == 500


def test_effort_scale_turns_current_into_torque(messages):
    scale = (-8.0, 8.0, 4.0, 4.0, 2.0, 2.0, 1.0)
    _, predicted = fed([m._replace(effort=m.effort / scale) for m in messages], effort_scale=scale)
    np.testing.assert_array_equal(predicted, fed(messages)[1])
    with pytest.raises(SettingError, match="effort_scale has 2 values"):
        Pipeline(Settings(effort_scale=(1.0, 2.0)))


def test_gravity_sets_the_urdfs_torque(messages):
    still = [messages[0]._replace(velocity=[])]
    upright, hanging, free = (fed(still, gravity=(0, 0, z))[1] for z in (-9.81, 9.81, 0))
    np.testing.assert_allclose(hanging, -upright, atol=1e-12)
    assert abs(upright).max() > 5
    assert not free.any()


@pytest.mark.parametrize("case", [*SUSPECT, None])
def test_a_suspect_stream_is_named_and_a_sound_one_is_not(messages, case):
    spoil, expected = SUSPECT.get(case, (lambda m: m, None))
    pipeline = Pipeline(Settings())
    for message in messages:
        if pipeline.predict(spoil(message)) is not None:
            pipeline.learn()
    found = " ".join(cautions(pipeline))
    assert expected in found if case else not found


def test_a_wrong_set_up_is_not_ready(readings):
    pipeline, _ = fed(clean(readings), gravity=(0.0, 2.0, -9.6))
    assert "set gravity to [0.0, 0.0, -9.81]" in " ".join(cautions(pipeline))
    assert not pipeline.ready


@pytest.mark.parametrize(
    "spoil",
    [
        lambda v: v * 30 / np.pi,
        lambda v: -v,
        lambda v: v * [1, 1, 2, 1, 1, 1, 1],
        lambda v: v * [1, 0, 1, 1, 1, 1, 1],
    ],
    ids=["rpm", "negated", "one doubled", "one zero"],
)
def test_a_wrong_velocity_does_not_spoil_a_checkpoint(readings, trained, tmp_path, spoil):
    checkpoint.save(learner := trained(), tmp_path / "arm.npz")
    pipeline, messages = Pipeline(Settings(), load=tmp_path / "arm.npz"), clean(readings[1000:1200])
    steps = list(play(pipeline, [m._replace(velocity=spoil(m.velocity)) for m in messages]))
    assert list(dict(problems(pipeline, pipeline.counts))) == ["velocity"]
    assert error(np.array([step.predicted for step in steps[-100:]]), messages) < 0.1
    plan = readings[1500].position, readings[1500].velocity, np.zeros(7)
    after = learner_of(pipeline.estimator).feed_forward(*plan, terms=GROUPS)
    np.testing.assert_allclose(after, learner.feed_forward(*plan, terms=GROUPS), atol=0.1)


def test_a_contact_that_a_wrong_velocity_may_be_faking_is_no_event():
    messages = clean(PANDA.arm(4.0, faults=[Fault("push", 2.0, 20.0)]).readings())
    spoiled = [m._replace(velocity=1.5 * np.array(m.velocity)) for m in messages[95:]]
    steps = list(play(Pipeline(Settings()), messages[:95] + spoiled))
    begun = [e for step in steps for e in step.events if e.kind == "contact" and e.end is None]
    assert len(begun) == np.sum(np.diff([int(bool(step.contact)) for step in steps]) > 0)


@pytest.mark.parametrize("first", [0.0, 100.0])
def test_the_time_of_events_advances_while_the_stamps_are_stuck(first):
    clock, times = Clock(), []
    for arrival in np.arange(20) / 50:
        clock.tick(first, arrival)
        times.append(clock.latest_stamp)
    assert times == sorted(times)
    assert times[-1] - first == pytest.approx(0.35, abs=0.05)


def test_a_velocity_that_goes_wrong_later_costs_only_the_last_seconds(readings):
    messages = clean(readings)
    pipeline, _ = fed(
        [*messages[:1500], *(m._replace(velocity=abs(m.velocity)) for m in messages[1500:])]
    )
    assert "without a sign" in pipeline.findings()[0].message
    assert 28.0 < pipeline.estimator.model.seconds < pipeline.counts["learned"] / 50


def test_a_filtered_velocity_is_sound(messages):
    late = [
        m._replace(velocity=old.velocity) for old, m in zip(messages, messages[2:], strict=False)
    ]
    assert not fed(late)[0].findings()


def test_zeros_are_a_velocity_once_the_driver_has_given_another(messages):
    pipeline, moving = Pipeline(Settings()), messages[0]
    given = (np.zeros(7), moving.velocity, np.zeros(7))
    used = [pipeline.input.velocity.usable(0.0, moving.position, v) for v in given]
    assert [velocity is not None for velocity in used] == [False, True, True]


@pytest.mark.parametrize("times", [2, 20])
@pytest.mark.parametrize("with_velocity", [True, False])
def test_held_values_are_no_frozen_stream(messages, times, with_velocity):
    messages = [m if with_velocity else m._replace(velocity=[]) for m in messages[:300]]
    held = [m._replace(stamp=m.stamp + 0.02 * i / times) for m in messages for i in range(times)]
    pipeline, predicted = fed(held)
    assert not list(problems(pipeline, pipeline.counts))
    assert error(predicted[::times], messages) < 1.25 * error(fed(messages)[1], messages)


@pytest.mark.parametrize("effort", [0.0, 0.3])
def test_the_diagnostics_say_when_the_drives_are_off(messages, effort):
    rng, last = np.random.default_rng(0), messages[-1]
    braked = [
        last._replace(
            stamp=last.stamp + 0.02 * i, velocity=np.zeros(7), effort=rng.normal(effort, 0.02, 7)
        )
        for i in range(15, 300)
    ]
    pipeline, _ = fed([*messages, *braked])
    model = Monitor(pipeline).report(0.0)[1]
    assert "the drives seem off" in model.summary
    assert (model.values["drives_off"], model.values["contact"]) == (True, False)
    assert model.values["rmse_nm"] < 0.2


def lost(stamps):
    clock = Clock()
    for stamp in stamps:
        clock.tick(100.0 + stamp, 0.0)
    return clock.losses.count


@pytest.mark.parametrize("pause", [0.0, 0.1, 3.0, -50.0])
@pytest.mark.parametrize("rate", [10, 125, 500])
def test_a_driver_that_restarts_at_a_lower_rate_drops_nothing(pause, rate):
    assert lost(np.r_[np.arange(1000) / 1000, 1.0 + pause + np.arange(300) / rate]) == 0


@pytest.mark.parametrize(("share", "longest"), [(0.06, 0.011), (0.01, 0.03), (0.002, 0.2)])
def test_bunched_stamps_drop_nothing(share, longest):
    rng, spacing = np.random.default_rng(0), 5e-5 * np.arange(20_000)
    stalls = (rng.random(len(spacing)) < share) * rng.uniform(0.002, longest, len(spacing))
    late = 40 * spacing + stalls + rng.exponential(0.001, len(spacing))
    assert lost(np.maximum.accumulate(late - spacing) + spacing) < 20


def test_samples_that_are_lost_are_counted():
    assert lost(np.delete(np.arange(3000), np.r_[100, 200:203, 1000:1500]) / 1000) == 504


def test_steps_longer_than_the_period_are_overruns(messages):
    monitor = Monitor(fed(messages)[0])
    monitor.latencies += [0.001] * 40 + [0.03] * 10
    timing = monitor.report(0.0)[2]
    assert "10 deadline overruns" in timing.problems["overruns"]
    assert (timing.values["latency_p50_us"], timing.values["latency_max_us"]) == (1000, 30000)


_numbers = st.floats(-3, 3) | st.floats()
_arrays = st.none() | st.lists(_numbers, min_size=7, max_size=7) | st.lists(_numbers, max_size=9)
_names = st.just(JOINTS) | st.lists(
    st.sampled_from(JOINTS + FINGERS) | st.text(max_size=3), max_size=9
)
_changes = st.tuples(st.none() | _numbers, st.just(JOINTS) | _names, _arrays, _arrays, _arrays)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("optimizer_name", [pytest.param("adam", marks=pytest.mark.soak), "rls"])
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(changes=st.lists(_changes, min_size=10, max_size=30))
def test_arbitrary_messages_give_no_crash_and_only_finite_output(readings, optimizer_name, changes):
    pipeline, messages = Pipeline(Settings(optimizer_name)), clean(readings[:700])
    for index, (stamp, names, *arrays) in enumerate(changes):
        sound = messages[60 + 20 * index]
        arrays = [old if new is None else new for old, new in zip(sound[3:6], arrays, strict=True)]
        spoiled = Message(sound.stamp if stamp is None else stamp, sound.arrival, names, *arrays)
        messages[60 + 20 * index] = spoiled
    learner = learner_of(pipeline.estimator)
    for message in messages[: 70 + 20 * len(changes)]:
        if (predicted := pipeline.predict(message)) is not None:
            outputs = [predicted, learner.stddev, learner.payload.mass, learner.payload.com]
            outputs += [pipeline.effort, learner.external_wrench] if pipeline.learn() else []
            assert np.isfinite(np.hstack(outputs)).all()
    assert pipeline.counts.total() == 70 + 20 * len(changes)
    assert len(Monitor(pipeline).report(0.0)) == 4


@pytest.mark.parametrize(
    ("frame", "used"), [("", True), ("panda_hand_tcp", True), ("world", False)]
)
def test_a_loads_centre_is_used_only_in_the_tip_frame(messages, frame, used):
    pipeline, _ = fed([messages[0]._replace(load=1.0, load_com=(0.0, 0.0, 0.1), load_frame=frame)])
    assert pipeline.estimator.payload.com.tolist() == [0.0, 0.0, 0.1 * used]
