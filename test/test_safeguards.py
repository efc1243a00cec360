"""Nothing that a user sends may ruin the model in silence."""

import dataclasses

import numpy as np
import pytest

from benchmarks.scenarios import PANDA, run
from dense_armor_ros import checkpoint
from dense_armor_ros._stream.diagnostics.monitor import Monitor
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault
from dense_armor_ros.errors import CheckpointError
from test.learners import ruin, shift
from test.messages import clean


@pytest.fixture(scope="module")
def loaded():
    """From 20 s to 30 s, with 0.2 kg from 22 s on."""
    return list(PANDA.arm(30.0, faults=[Fault("payload", 22.0, 0.2)]).readings())[1000:]


@pytest.mark.parametrize("mode", ["auto", "announced"])
@pytest.mark.parametrize(
    ("mass", "com", "warning"),
    [
        (200.0, None, "must be in kg"),
        (0.2, [4.0, -3.0, 5.0], "must be in m"),
        (15.0, [0.5, 0.5, 0.5], "but weighs"),
    ],
)
def test_a_load_in_other_units_is_weighed_with_a_warning(trained, loaded, mode, mass, com, warning):
    learner = trained()
    learner.payload_mode = mode
    before = run(learner, loaded[:100]).mass[-1]
    learner.announce_load(mass, com)
    with pytest.warns(UserWarning, match=warning):
        result = run(learner, loaded[100:])
    assert result.rmse(23.0) < 0.1
    assert result.mass[-1] - before == pytest.approx(0.2, abs=0.05)
    assert not result.contact.any()


@pytest.mark.parametrize(
    ("every", "mass"),
    [(50, lambda _: None), (5, lambda i: 0.005 * (i % 3)), (100, lambda i: 0.03 * (i % 2))],
    ids=["unknown each second", "a scale at 10 Hz", "light parts"],
)
def test_frequent_announcements_stop_neither_learning_nor_contact(every, mass):
    learner, readings = ArmLearner(), list(PANDA.arm(18.0, faults=[Fault("push", 16.1)]).readings())
    for index, start in enumerate(range(0, 800, every)):
        learner.announce_load(mass(index))
        run(learner, readings[start : start + every])
    assert estimator_of(learner).model.seconds > 0.8 * 16.0
    learner.announce_load(mass(0))
    assert run(learner, readings[800:]).contact.any()


def test_announcements_that_flip_do_not_stop_learning(readings):
    pipeline = Pipeline(Settings())
    wild = [
        m._replace(load=i % 2 * 3.0) if i % 7 == 0 else m for i, m in enumerate(clean(readings))
    ]
    list(play(pipeline, wild[:500]))
    assert pipeline.estimator.model.seconds > 7.0
    steps = list(play(pipeline, clean(readings[500:1000])))
    assert np.sqrt(np.mean([(s.measured - s.predicted) ** 2 for s in steps[-250:]])) < 0.1
    assert abs(steps[-1].payload_mass) < 0.1


def test_a_wide_prior_leaves_a_trained_model_alone(trained, readings):
    learner, usual = trained(), trained().optimizer
    learner.optimizer = dataclasses.replace(usual, prior=1e6)
    during = run(learner, readings[1000:1100])
    learner.optimizer = usual
    assert max(during.rmse(20.5), run(learner, readings[1100:1300]).rmse()) < 0.1


@pytest.mark.parametrize("was_sound", [False, True])
def test_a_ruined_model_is_not_ready_replaces_no_checkpoint_and_recovers(
    trained, readings, tmp_path, was_sound
):
    learner = trained()
    checkpoint.save(learner, tmp_path / "good.npz")
    good = (tmp_path / "good.npz").read_bytes()
    run(learner, readings[1000 if was_sound else 1060 : 1100])
    ruin(learner, "coulomb", 50.0)
    run(learner, readings[1100:1175])
    assert not learner.ready
    with pytest.raises(CheckpointError, match="far worse than the URDF"):
        checkpoint.save(learner, tmp_path / "good.npz")
    assert (tmp_path / "good.npz").read_bytes() == good
    result = run(learner, readings[1175:1900])
    assert result.rmse(25.6, 26.0) < 0.1 or not was_sound
    assert result.rmse(35.0) < 0.1
    assert learner.ready
    assert [e.ready for e in learner.take_events() if e.kind == "ready"] == [True, False, True]


def test_a_ruined_model_is_an_error_in_the_diagnostics(trained, readings, tmp_path):
    shift(learner := trained(), "load", 200.0 * np.eye(10)[0])
    checkpoint.save(learner, tmp_path / "a.npz")
    pipeline = Pipeline(Settings(learning=False), load=tmp_path / "a.npz")
    shift_back = [m._replace(effort=m.effort + 3.0) for m in clean(readings[:100])]
    pipeline.estimator.adopt(pipeline.estimator.model.with_load_moved(200.0 * np.eye(10)[1]))
    list(play(pipeline, shift_back))
    model = Monitor(pipeline).report(0.0)[1]
    assert model.severe
    assert "far worse than the URDF" in model.problems["spoiled"]


def test_sensors_that_are_zeroed_anew_in_a_gap_are_no_load_and_no_contact(trained, readings):
    learner, steps = trained(), np.array([0.8, -1.5, 0.6, 1.2, -0.4, 0.5, 0.2])
    before = learner.payload.mass
    result = run(learner, [r._replace(effort=r.effort + steps) for r in readings[1100:1600]])
    assert not result.contact.any()
    assert result.rmse(24.0) < 0.1
    assert result.mass[-1] == pytest.approx(before, abs=0.1)


def test_a_dead_band_teaches_nothing_wrong_and_is_named(readings):
    def censored(effort):
        return np.where((np.arange(7) >= 4) & (abs(effort) < 1.5), 0.0, effort)

    pipeline, messages = Pipeline(Settings()), clean(readings[:1000])
    steps = list(play(pipeline, [m._replace(effort=censored(m.effort)) for m in messages]))
    assert not any(step.contact for step in steps)
    errors = [step.predicted - m.effort for step, m in zip(steps, messages, strict=True)]
    assert np.sqrt(np.mean(np.square(errors[750:]))) < 0.2
    (finding,) = pipeline.findings()
    assert finding.cause == "dead_band"
    assert "panda_joint6, panda_joint7, and reads zero below 1.5 Nm" in finding.message
