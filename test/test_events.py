"""Events, and the verdicts on announced parts."""

import json
import pickle

import numpy as np
import pytest

from benchmarks.scenarios import PANDA, run
from dense_armor_ros._stream.diagnostics.monitor import Monitor
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.datasets import Fault
from test.messages import clean

pytestmark = pytest.mark.filterwarnings("ignore:the load was announced")


def events_of(learner, faults, announcements, seconds=10.0):
    """Go on from 20 s, with announcements as {time: mass}."""
    for reading in list(PANDA.arm(20.0 + seconds, faults=faults).readings())[1000:]:
        if (time := round(reading.time, 2)) in announcements:
            learner.announce_load(announcements[time])
        run(learner, [reading])
    return learner.take_events()


def verdicts(events):
    return [e for e in events if e.kind in ("missed_grip", "wrong_load", "dropped")]


@pytest.mark.parametrize("mode", ["auto", "announced"])
@pytest.mark.parametrize(
    ("part", "kind", "fields"),
    [
        (Fault("payload", 22.0, 1.0, 5.0), None, {}),
        (Fault("payload", 23.0, 0.9, 4.0), None, {}),
        (Fault("payload", 22.0, 0.0), "missed_grip", {"announced": 1.0, "mass": 0.0}),
        (Fault("payload", 22.0, 0.5, 5.0), "wrong_load", {"announced": 1.0, "mass": 0.5}),
        (Fault("payload", 22.0, 1.0, 3.0), "dropped", {"mass": 1.0}),
        (Fault("payload", 22.0, 1.0, 1.0), "dropped", {"mass": 1.0}),
    ],
    ids=["right", "late and a little light", "missed", "wrong", "dropped", "dropped at once"],
)
def test_each_part_gets_its_verdict(trained, mode, part, kind, fields):
    learner = trained()
    learner.payload_mode = mode
    found = verdicts(events_of(learner, [part] * bool(part.size), {22.0: 1.0, 27.0: 0.0}))
    assert [event.kind for event in found] == [kind] * bool(kind)
    for event in found:
        assert {key: event[key] for key in fields} == pytest.approx(fields, abs=0.12)
        assert 0.0 <= event.start - (22.0 + (part.duration if kind == "dropped" else 0.0)) < 3.0


def test_each_missed_grip_is_named_but_a_repeated_message_is_one_announcement(trained):
    assert len(verdicts(events_of(trained(), [], {22.0: 1.0, 25.0: 1.0}))) == 2
    stream = {round(22.0 + 0.1 * tenth, 2): 1.0 for tenth in range(70)}
    assert len(verdicts(events_of(trained(), [], stream))) == 1


def test_the_tolerance_decides_what_is_a_wrong_load(trained):
    learner = trained()
    learner.load_tolerance = 0.6
    assert not verdicts(events_of(learner, [Fault("payload", 22.0, 0.5)], {22.0: 1.0}))


def test_a_part_that_is_put_down_just_before_that_is_announced_is_not_dropped(trained):
    part = Fault("payload", 22.0, 1.0, 4.0)
    assert not verdicts(events_of(trained(), [part], {22.0: 1.0, 26.8: 0.0}))


def test_a_part_too_light_to_resolve_gets_no_verdict_and_the_diagnostics_say_so(trained, readings):
    assert not verdicts(events_of(trained(), [], {22.0: 0.05}))
    list(play(pipeline := Pipeline(Settings()), clean(readings[:500])))
    assert 0.05 < Monitor(pipeline).report(0.0)[1].values["least_part_kg"] < 0.3


def test_a_tool_that_comes_and_goes_unannounced_is_two_changes_of_the_load(trained):
    events = events_of(trained(), [Fault("payload", 22.0, 1.0, 4.0)], {})
    changes = [event.mass - event.before for event in events if event.kind == "load"]
    assert changes == pytest.approx([1.0, -1.0], abs=0.05)
    assert not verdicts(events)


def test_a_contact_is_reported_as_it_starts_and_again_with_its_peak(trained):
    learner = trained()
    begun, over = [
        e for e in events_of(learner, [Fault("push", 22.0, 20.0)], {}) if e.kind == "contact"
    ]
    assert (begun.start, begun.end) == (over.start, None)
    assert (over.start, over.end) == pytest.approx((22.0, 24.2), abs=0.1)
    assert (over.link, over.force) == ("panda_link7", pytest.approx(20.0, rel=0.15))
    assert "panda_link7" in over.message
    assert pickle.loads(pickle.dumps(over)).force == json.loads(json.dumps(over))["force"]
    assert learner.take_events() == []


def test_readiness_and_gaps_are_events(readings):
    learner = ArmLearner()
    run(learner, [*readings[:750], *readings[800:850]])
    ready, gap = learner.take_events()
    assert (ready.kind, ready.ready, ready.end) == ("ready", True, None)
    assert (gap.kind, gap.start, gap.end, gap.seconds) == pytest.approx(("gap", 14.98, 16.0, 1.02))


def test_replays_events_its_contacts_and_its_rows_agree_when_the_drives_go_off(torques):
    readings = list(PANDA.arm(12.0, faults=[Fault("push", 11.0, 20.0)]).readings())
    table = [np.hstack(r[:4]) for r in readings]
    table += [
        np.r_[12 + i / 50, readings[-1].position, np.zeros(7), np.full(7, 0.01)] for i in range(99)
    ]
    names = [f"panda_joint{j}/{f}" for f in ("position", "velocity", "effort") for j in range(1, 8)]
    np.savetxt("a.csv", table, delimiter=",", header=",".join(["time", *names]), comments="")
    summary = torques.json("replay", "a.csv", "--out", "o.csv")
    rows = np.genfromtxt("o.csv", delimiter=",", names=True)
    edges = rows["time"][np.flatnonzero(np.diff(rows["contact"])) + 1].tolist()
    for events in (
        summary["contact_events"],
        [e for e in summary["events"] if e["kind"] == "contact"],
    ):
        assert [event[end] for event in events for end in ("start", "end")] == pytest.approx(edges)
    assert summary["skipped"]["drives_off"] > 50
    assert rows.dtype.names[-14:-12] == ("torque_z", "force_x_stddev")
