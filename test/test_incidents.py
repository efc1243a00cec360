"""What is an incident, and what still holds against an arm. The page shows the same verdicts."""

from datetime import timedelta

import pytest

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
