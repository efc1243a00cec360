"""A term, an option or a kind of event is added in one place."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from benchmarks.compiled import CompiledHeader
from benchmarks.scenarios import run
from dense_armor_ros import checkpoint
from dense_armor_ros._common.events import KINDS, Event, Kind
from dense_armor_ros._regressor.terms import TERMS, Term
from dense_armor_ros._tools.pictures.timeline import draw_timeline
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.errors import CheckpointError

DRAG = Term("drag", "Nm s^2/rad^2", lambda s: 9 * s.error, ("velocity", "speed"), "friction")
PLAN = np.array([[[0.0, 0.3, 0.0, -2.0, 0.0, 2.0, 0.0]], [[0.8] * 7], [[0.0] * 7]])


@pytest.fixture
def add_drag():
    yield lambda: TERMS.append(DRAG)
    TERMS.remove(DRAG)


def test_a_term_of_ones_own_is_learned_saved_fed_forward_and_reported(
    add_drag, readings, trained, torques
):
    plain = trained().feed_forward(*PLAN, terms=["friction"])
    add_drag()
    dragged = [r._replace(effort=r.effort + 2.0 * r.velocity * abs(r.velocity)) for r in readings]
    run(learner := ArmLearner(), dragged)
    checkpoint.save(learner, "arm.npz")
    friction = checkpoint.load("arm.npz").feed_forward(*PLAN, terms=["friction"])
    np.testing.assert_allclose(friction - plain, 2.0 * 0.8**2, atol=0.15)
    reported = torques.json("report", "arm.npz")["terms"]["panda_joint1"]["drag"]
    assert reported["value"] == pytest.approx(2.0, abs=0.3)
    torques("export", "arm.npz", "--out", "drives.yaml")
    assert "drag: Nm s^2/rad^2" in Path("drives.yaml").read_text()
    torques("export", "arm.npz", "--out", "arm.hpp")
    header = CompiledHeader(Path("arm.hpp"))
    np.testing.assert_allclose(header.feed_forward(*PLAN, terms=["friction"]), friction, atol=1e-6)


@pytest.mark.parametrize("optimizer", ["rls", "adam"])
def test_a_term_that_a_checkpoint_lacks_starts_from_its_prior(
    add_drag, trained, readings, tmp_path, optimizer
):
    checkpoint.save(trained(optimizer), tmp_path / "arm.npz")
    before = run(checkpoint.load(tmp_path / "arm.npz"), readings[1000:1010]).error
    add_drag()
    learner = checkpoint.load(tmp_path / "arm.npz")
    np.testing.assert_allclose(run(learner, readings[1000:1010]).error, before, atol=1e-9)
    model = estimator_of(learner).model
    drag = model.regressor.blocks["drag"]
    np.testing.assert_allclose(model.kalman.prior[drag], model.regressor.stddev[drag] ** 2)


def test_a_term_that_this_version_lacks_is_named(tmp_path):
    TERMS.append(DRAG)
    try:
        checkpoint.save(ArmLearner(), tmp_path / "arm.npz")
    finally:
        TERMS.remove(DRAG)
    with pytest.raises(CheckpointError, match="has the term 'drag'"):
        checkpoint.load(tmp_path / "arm.npz")


def test_an_option_that_a_checkpoint_lacks_has_its_default(trained, tmp_path):
    learner = trained()
    learner.load_tolerance = learner.contact_sensitivity = 0.5
    checkpoint.save(learner, tmp_path / "a.npz")
    with (
        zipfile.ZipFile(tmp_path / "a.npz") as old,
        zipfile.ZipFile(tmp_path / "b.npz", "w") as new,
    ):
        members = {name: old.read(name) for name in old.namelist()}
        facts = json.loads(members["facts.json"])
        del facts["load_tolerance"]
        for name, data in (members | {"facts.json": json.dumps(facts)}).items():
            new.writestr(name, data)
    loaded = checkpoint.load(tmp_path / "b.npz")
    assert (loaded.load_tolerance, loaded.contact_sensitivity) == (0.2, 0.5)


def test_a_new_kind_of_event_is_drawn(monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, "hot", Kind("Overheating", "#123456"))
    event = Event.of("hot", 0.0, "It is hot.", time="2031-05-17T22:00:03.250000Z")
    draw_timeline(tmp_path / "a.svg", "Shift", [event])
    assert "#123456" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("feature", "group", "cause"),
    [
        (("velocity",), "fricton", "group"),
        ((), "friction", "needs a feature"),
        (("angle", "direction"), "friction", "may use only"),
    ],
)
def test_the_table_refuses_a_faulty_row(feature, group, cause):
    with pytest.raises(ValueError, match=cause):
        Term("drag", "Nm", DRAG.stddev, feature, group)
