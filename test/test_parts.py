"""Parts that are announced by their own mass: in Python, in a CSV, and by a noisy scale."""

import csv
from pathlib import Path

import numpy as np
import pytest
import yaml

from benchmarks.recordings import write_csv
from benchmarks.scenarios import PANDA, run, standing
from dense_armor_ros import checkpoint
from dense_armor_ros.arm import Sample
from dense_armor_ros.datasets import Fault
from dense_armor_ros.errors import SampleError

TOOL = Fault("payload", 0.0, 0.8)


def with_column(path, title, values):
    """Add a column that has `values` at their times, and is empty elsewhere."""
    titles, *rows = csv.reader(Path(path).read_text().splitlines())
    cells = [[*row, values.get(round(float(row[0]), 2), "")] for row in rows]
    Path(path).write_text("\n".join(",".join(map(str, row)) for row in [[*titles, title], *cells]))
    return path


def test_the_learner_adds_the_tool_itself_and_export_leaves_the_part_out(torques):
    arm = PANDA.arm(
        36.0, faults=[TOOL, Fault("payload", 20.0, 1.0, 5.0), Fault("payload", 30.0, 0.5)]
    )
    said = {19.9: 1.0, 24.9: 0.0, 29.9: -1.0}
    recording = with_column(write_csv(Path("arm.csv"), arm), "part", said)
    summary = torques.json("replay", recording, "--save", "a.npz")
    events = [event for event in summary["events"] if event["start"] > 10.0]
    assert [event["kind"] for event in events] == ["load"] * 3
    assert [event["part"] for event in events] == pytest.approx([1.0, 0.0, 0.5], abs=0.05)
    torques("export", "a.npz", "--out", "a.yaml")
    exported = yaml.safe_load(Path("a.yaml").read_text())["payload"]["mass"]
    assert exported == pytest.approx(events[1]["mass"], abs=0.03)
    assert checkpoint.load("a.npz").payload.mass == pytest.approx(exported + 0.5, abs=0.05)


def test_an_absurd_part_is_refused(trained):
    with pytest.raises(SampleError, match="kg"):
        trained().announce_part(1e9)


@pytest.mark.parametrize("announce", ["announce_part", "announce_load"])
def test_a_scale_that_streams_noise_around_zero_hides_no_press(trained, announce):
    learner, rng = trained(), np.random.default_rng(0)

    def weighed():
        for index, reading in enumerate(standing(12.0, [(6.0, 99.0, [0.0, 0.0, 8.0])])):
            if index % 5 == 0:
                getattr(learner, announce)(rng.normal(0.0, 0.002))
            yield reading

    result = run(learner, weighed())
    assert result.contact[result.time > 6.1].all()
    assert np.linalg.norm(learner.external_wrench[:3]) == pytest.approx(8.0, abs=1.5)


@pytest.mark.parametrize("announce", ["announce_part", "announce_load"])
def test_a_scale_that_streams_a_noisy_mass_hides_no_drop(trained, announce):
    learner, rng = trained(), np.random.default_rng(0)
    readings = list(PANDA.arm(34.0, faults=[Fault("payload", 22.0, 1.0, 8.0)]).readings())
    for index, reading in enumerate(readings[1000:]):
        if index % 5 == 0:
            getattr(learner, announce)(rng.normal(float(reading.time > 21.8), 0.02))
        learner.learn_one(Sample(*reading[:3]), reading.effort)
    faults = [e for e in learner.take_events() if e.kind not in ("ready", "load", "contact")]
    assert [(e.kind, round(e.start), round(e.mass, 1)) for e in faults] == [("dropped", 30, 1.0)]
