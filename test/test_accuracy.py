import re
from pathlib import Path

import pytest

from benchmarks.recordings import BAG, PANDA_1KHZ, PANDA_50HZ, TX40
from dense_armor_ros._stream.diagnostics.problems import problems
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.replay.playback import play, score

pytestmark = pytest.mark.usefixtures("real")


@pytest.mark.parametrize("every", [pytest.param(4, marks=pytest.mark.soak), 10, 20])
@pytest.mark.parametrize("first", [0, 1])
def test_a_rough_arm_is_learned_as_well_from_a_thinner_stream(first, every):
    result, _ = score(TX40.settings(), TX40.messages()[first::every], TX40.freeze)
    assert result.summary()["rmse"] <= 3.6


def test_placeholder_effort_limits_cost_little(torques, tmp_path):
    urdf = Path(TX40.settings().urdf).read_text(encoding="utf-8")
    (tmp_path / "a.urdf").write_text(re.sub('effort="[^"]*"', 'effort="0"', urdf), encoding="utf-8")
    summary = torques.json("replay", TX40.path, "--freeze-after", 6, "--urdf", "a.urdf")
    assert summary["rmse"] <= 3.6


@pytest.mark.parametrize("recording", [BAG, PANDA_50HZ], ids=str)
def test_live_error_of_every_optimizer(optimizer_name, recording):
    result, _ = score(
        recording.settings(optimizer_name), recording.messages(), recording.freeze, False
    )
    assert result.summary()["rmse"] <= 0.65


@pytest.mark.parametrize("optimizer_name", ["sgd", pytest.param("ons", marks=pytest.mark.soak)])
def test_jittered_stamps_at_1_khz_upset_no_optimizer(optimizer_name):
    settings = PANDA_1KHZ.settings(optimizer_name)
    result, _ = score(settings, PANDA_1KHZ.messages(), PANDA_1KHZ.freeze, True)
    assert result.summary()["rmse"] <= 0.7


@pytest.mark.parametrize(
    "recording", [BAG, PANDA_50HZ, pytest.param(PANDA_1KHZ, marks=pytest.mark.soak)], ids=str
)
def test_free_motion_shows_the_missing_hand_and_no_contact_or_problem(recording):
    pipeline = Pipeline(recording.settings())
    steps = list(play(pipeline, recording.messages()))
    assert not any(step.contact for step in steps if step.time >= 1.0)
    assert not list(problems(pipeline, pipeline.counts))
    assert all(abs(step.payload_mass + 0.76) <= 0.15 for step in steps if step.time >= 5.0)


@pytest.mark.parametrize("every", [pytest.param(4, marks=pytest.mark.soak), 20, 33])
@pytest.mark.parametrize("first", [1000, 8000])
def test_an_abrupt_stop_is_no_contact_even_if_it_is_the_first_seen(first, every):
    steps = play(Pipeline(PANDA_1KHZ.settings()), PANDA_1KHZ.messages()[first::every])
    assert not any(step.contact for step in steps)
