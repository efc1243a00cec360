"""The scorecard can fail, and the package's metadata is consistent."""

import math
import sys
from functools import partial
from xml.etree import ElementTree

import pytest

from benchmarks.scorecard import __main__ as scorecard
from benchmarks.scorecard import known_misses, record, tables
from benchmarks.scorecard.case import Case, Target
from dense_armor_ros import __version__
from test import ROOT

TARGETS = {(c.name, name): each for c in scorecard.all_cases() for name, each in c.targets.items()}


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """Run the scorecard on a made-up case whose target is 1, with a known miss of up to 3."""
    miss = known_misses.KnownMiss("known", "error", Target(most=3.0), "noise")
    monkeypatch.setattr(known_misses, "KNOWN_MISSES", [miss])
    monkeypatch.setattr(record, "FILE", tmp_path / "figures.csv")
    monkeypatch.setattr(tables, "FILE", tmp_path / "FIGURES.md")
    record.write(record.FILE, {})

    def run(name, error, *options):
        measure = partial(dict, error=error)
        case = Case(name, measure, {"error": Target(most=1.0)}, seeded=False)
        monkeypatch.setattr(scorecard, "all_cases", lambda: [case])
        monkeypatch.setattr(sys, "argv", ["scorecard", *options])
        return scorecard.main(), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("name", "error", "code", "shown"),
    [
        ("new", 0.5, 0, "1 met"),
        ("new", 2.0, 1, "it is no known miss"),
        ("known", 2.0, 0, "1 known misses"),
        ("known", 4.0, 1, "past its ceiling"),
        ("known", math.nan, 1, "past its ceiling"),
    ],
)
def test_only_a_known_miss_within_its_ceiling_passes(run, name, error, code, shown):
    returned, output = run(name, error)
    assert (returned, shown in output) == (code, True)


def test_a_known_miss_that_gets_worse_fails_and_is_named_when_it_is_recorded(run):
    run("known", 2.0, "--record")
    assert [run("known", error)[0] for error in (1.5, 2.1, 2.5)] == [0, 0, 1]
    assert "the record" in run("known", 2.5, "--record")[1].split("What got worse")[1]
    assert run("known", 2.5)[0] == 0


def test_what_the_last_release_got_right_is_no_known_miss(run):
    arguments = "known", "error", Target(most=1.0), {0: 2.0}, {0: 2.0}
    assert scorecard.verdict(*arguments, {0: 1.5}) == scorecard.KNOWN
    assert scorecard.verdict(*arguments, {0: 0.5}) == scorecard.FAULT


def test_every_recorded_miss_is_known_or_a_fault_and_every_known_miss_is_still_missed():
    recorded = record.read(record.FILE)
    assert TARGETS.keys() <= recorded.keys()
    missed = set()
    for key, target in TARGETS.items():
        now = recorded[key][record.NOW]
        assert now, key
        verdict = scorecard.verdict(*key, target, now, now, recorded[key][record.LAST_RELEASE])
        assert verdict in (scorecard.MET, scorecard.KNOWN, scorecard.FAULT), key
        if verdict != scorecard.MET and (known := known_misses.known_miss(*key)):
            missed.add(known)
    assert missed == set(known_misses.KNOWN_MISSES)


def test_the_tables_are_those_of_the_recorded_figures():
    page = tables.as_markdown(record.read(record.FILE), TARGETS)
    assert page == tables.FILE.read_text(encoding="utf-8")


def test_the_build_asks_rosdep_for_a_compiler_and_the_changelog_has_this_version():
    package = ElementTree.parse(ROOT / "package.xml")
    assert "g++-static" in [each.text for each in package.iterfind("build_depend")]
    assert package.findtext("version") == __version__
    assert f"\n{__version__} (" in (ROOT / "CHANGELOG.rst").read_text(encoding="utf-8")
