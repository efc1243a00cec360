"""The scorecard can fail, and the package's metadata is consistent."""

import sys
from xml.etree import ElementTree

import pytest

from dense_armor_ros import __version__
from test import ROOT


def figures():
    return {"error": 2.0}


@pytest.mark.parametrize(
    ("most", "cause", "code", "shown"),
    [(3.0, "", 0, "yes"), (1.0, "", 1, "**no**"), (1.0, "noise", 0, "**known miss**: noise")],
)
def test_only_a_new_miss_fails_the_scorecard(monkeypatch, capsys, most, cause, code, shown):
    pytest.importorskip("mujoco")
    from benchmarks.scorecard import __main__ as scorecard
    from benchmarks.scorecard.case import Case, Target

    case = Case("made-up", figures, {"error": Target(most=most).missed(cause)}, seeded=False)
    monkeypatch.setattr(scorecard.real, "cases", lambda: [case])
    monkeypatch.setattr(sys, "argv", ["scorecard", "made-up"])
    assert scorecard.main() == code
    assert shown in capsys.readouterr().out


def test_the_build_asks_rosdep_for_a_compiler_and_the_changelog_has_this_version():
    package = ElementTree.parse(ROOT / "package.xml")
    assert "g++-static" in [each.text for each in package.iterfind("build_depend")]
    assert package.findtext("version") == __version__
    assert f"\n{__version__} (" in (ROOT / "CHANGELOG.rst").read_text(encoding="utf-8")
