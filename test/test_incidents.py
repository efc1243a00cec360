"""What is an incident, and what still holds against an arm. The page shows the same verdicts."""

from datetime import timedelta
from pathlib import Path

import pytest

from dense_armor_ros._storage.journal import OLDER_EVENTS
from test.journals import EVENING, journal

RELEASE = {"kind": "load", "mass": 0.0, "before": 1.0, "part": 0.0}
RIPPLE = {"kind": "wear", "joint": "a", "quantity": "ripple"}


def set_downs(*forces):
    touches = ({"kind": "contact", "start": 0, "end": 0.2, "force": force} for force in forces)
    ready = {"kind": "ready", "ready": True}
    return [event for touch in touches for event in (touch, RELEASE, ready)]


@pytest.fixture
def concerns(torques):
    def sentences(folder, *options):
        (verdict,) = torques.json("events", folder, *options)["arms"].values()
        return [concern["sentence"] for concern in verdict["concerns"]]

    return sentences


@pytest.mark.parametrize("options", [(), ("--kind", "contact"), ("--kind", "wear")])
def test_only_a_set_down_far_beyond_the_usual_is_an_incident_whatever_the_filter(concerns, options):
    folder = journal("arm", set_downs(58, 60, 251, 63, 61), seconds_apart=0.5)
    assert concerns(folder, *options) == ["Hard pick or set-down, where 61 N is usual: Said."]


def test_a_touch_well_before_a_release_is_a_collision(torques):
    events = [{"kind": "contact", "start": 0, "end": 0.2, "force": 9}, {"kind": "gap"}]
    folder = journal("arm", events + set_downs(30), seconds_apart=0.5)
    first, second = torques.json("events", folder, "--kind", "contact")["events"]
    assert (first["incident"], second["incident"], second["handling"]) == (True, False, True)
    assert "Ordinary picking or placing" in torques("events", folder).out


def test_a_contact_that_is_put_down_to_a_changed_arm_is_an_incident(concerns):
    message = "It turned out that friction or offsets had changed permanently."
    folder = journal("arm", [{"kind": "contact", "end": 6, "force": 180, "message": message}])
    assert concerns(folder) == [f"Collision or push: {message}"]


def test_the_worse_of_two_warnings_is_named(concerns):
    events = [RIPPLE | {"change": size, "message": f"{size} Nm."} for size in (1.9, 0.15)]
    (sentence,) = concerns(journal("arm", events, warnings=events[1:]))
    assert sentence.startswith("1.9 Nm. This was the worst of 2")


@pytest.mark.parametrize("holds", [True, False])
def test_an_earlier_warning_is_carried_over_while_it_holds(concerns, holds):
    worn = RIPPLE | {"message": "Worn."}
    folder = journal("arm", [worn, RELEASE, RELEASE], warnings=[worn] * holds)
    since = (EVENING + timedelta(seconds=90)).isoformat()
    assert concerns(folder, "--since", since) == ["Worn. It still holds."] * holds


@pytest.fixture
def unwatched(torques):
    def sentences(folder, seconds=None):
        since = ("--since", (EVENING + timedelta(seconds=seconds)).isoformat()) if seconds else ()
        (verdict,) = torques.json("events", folder, *since)["arms"].values()
        return " ".join(map(str, verdict["unwatched"]))

    return sentences


def test_an_outage_counts_in_any_time_that_it_reaches_into(concerns):
    folder = journal("arm", [{"kind": "gap", "end": 3000, "seconds": 3000}, RELEASE], 3600)
    for seconds, found in ((2000, ["Said."]), (3100, [])):
        since = (EVENING + timedelta(seconds=seconds)).isoformat()
        assert concerns(folder, "--since", since) == found


def test_a_long_time_without_a_ready_model_is_not_all_clear(unwatched):
    events = [{"kind": "ready", "ready": ready} for ready in (False, True)]
    folder = journal("arm", events, seconds_apart=3600)
    assert "not ready for 60 minutes" in unwatched(folder)
    assert not unwatched(folder, 3500)


def test_a_damaged_line_is_not_all_clear_until_the_next_sound_one(unwatched):
    folder = journal("arm", [RELEASE, {"kind": "dropped", "time": "?"}, RELEASE, RELEASE])
    assert "damaged" in unwatched(folder, 30)
    assert not unwatched(folder, 150)


def test_a_time_whose_events_were_deleted_is_not_all_clear(unwatched):
    lines = Path(journal("arm", [RELEASE] * 4, 1000), "events.jsonl").read_text().splitlines(True)
    Path("arm", OLDER_EVENTS).write_text(lines[2])
    Path("arm", "events.jsonl").write_text(lines[3])
    assert "has kept no event" in unwatched("arm", 500)
    assert not unwatched("arm", 2500)


@pytest.mark.parametrize("damage", [("2031", "0001"), ("replayed", "resting")])
def test_a_damaged_list_of_runs_is_not_all_clear(unwatched, damage):
    runs = Path(journal("arm", [RELEASE]), "runs.json")
    runs.write_text(runs.read_text().replace(*damage))
    assert "does not say when" in unwatched("arm")


def test_a_touch_on_the_elbow_just_before_a_release_is_a_collision(concerns):
    touch, *rest = set_downs(58, 60, 63)
    folder = journal("arm", [touch | {"on_wrist": False}, *rest], seconds_apart=0.5)
    assert concerns(folder) == ["Collision or push: Said."]


def test_a_heavy_part_excuses_only_the_force_of_its_own_handling(concerns):
    def picked(force, mass):
        message = f"{force} N. It turned out that the load had changed."
        lifted = {"kind": "contact", "start": 0, "end": 0.4, "force": force, "message": message}
        return [lifted, {"kind": "load", "mass": mass, "before": 0.0}, *[{"kind": "load"}] * 2]

    picks = (10, 1.0), (150, 15.0), (11, 1.0), (140, 1.0), (9, 1.0)
    folder = journal("arm", [event for pick in picks for event in picked(*pick)], 0.5)
    (sentence,) = concerns(folder)
    assert sentence.startswith("Hard pick or set-down, where 11 N is usual: 140 N.")
