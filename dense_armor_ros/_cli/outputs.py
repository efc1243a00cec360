"""One rule for every command: an output replaces only an earlier output of the same kind."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.params_file import is_params_file
from dense_armor_ros._tools.export.shared import EXPORTED
from dense_armor_ros._tools.pages import check_libraries
from dense_armor_ros._tools.pictures import DRAWN_BY
from dense_armor_ros.errors import SettingError

_Format = TypeVar("_Format")
_PICTURES = (".png", ".svg", ".pdf")
_SEARCHED = 2 << 20  # bytes at the start of a file
_READ_BY_OPTION = ("recording", "urdf", "params", "load", "checkpoint")


def _matching(pattern: str) -> Callable[[Path], bool]:
    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.search(pattern.encode(), file.read(_SEARCHED)))

    return matches


_PARAMETERS = "a parameter file", is_params_file
_PICTURE = "a picture that torques has drawn", _matching(DRAWN_BY)
_PAGE = "a page that torques has written", _matching(f'name="generator" content="{DRAWN_BY}"')
_OUT = {  # for each command: what its `--out` is, and how to tell such a file
    "check": _PARAMETERS,
    "tune": _PARAMETERS,
    "replay": ("a table that replay has written", _matching(r"\Atime,.*,contact,payload_mass\b")),
    "export": (
        "an earlier export",
        _matching(rf"\A// The learned model of the robot |\A# The physical model; |{EXPORTED}"),
    ),
    "teach": (
        "a motion that teach has written",
        _matching(r"\A# This motion knows nothing of |\Atime,.*/acceleration\"?\n0\.0,.*,0\.0\n"),
    ),
}


def check_outputs(options: Namespace) -> None:
    """Refuse, before any work, an output that would destroy another file or cannot be written."""
    if options.command == "annotate":  # its output is a folder, with rules of its own
        return
    given = vars(options)
    inputs = {Path(given[n]).expanduser().resolve(): n for n in _READ_BY_OPTION if given.get(n)}
    inputs |= {path.resolve(): "checkpoint" for path in given.get("checkpoints", ())}
    outputs: dict[Path, str] = {}
    for name in ("out", "plot", "html", "save"):
        if not (path := given.get(name)):
            continue
        target = path.resolve()
        if target in outputs:
            raise SettingError(f"--{name} '{path}' would overwrite the --{outputs[target]} file")
        outputs[target] = name
        if path.is_dir():
            raise SettingError(f"--{name} '{path}' is a folder: give a file's name")
        if name == "plot" and path.suffix.lower() not in _PICTURES:
            raise SettingError(f"--plot '{path}' must end in one of {', '.join(_PICTURES)}")
        if name == "html":
            check_libraries()
        if name == "save" or options.force or not (path.is_file() and path.stat().st_size):
            continue  # a checkpoint has stricter rules of its own
        kind = {"plot": _PICTURE, "html": _PAGE}.get(name) or _OUT[options.command]
        if target in inputs and (inputs[target], kind) != ("params", _PARAMETERS):
            raise refusal(name, path, f"the {inputs[target]}")
        if not kind[1](path):
            raise refusal(name, path, f"a file that is not {kind[0]}")


def print_written(options: Namespace) -> None:
    """Name the picture and the page, unless the output is JSON."""
    given = vars(options)
    for name, what in (("plot", "picture"), ("html", "page")):
        if given[name] and not given.get("json"):
            print(printable(f"{what}: {given[name]}"))


def refusal(option: str, path: Path, what: str) -> SettingError:
    """Return the error for an output that would destroy something."""
    return SettingError(
        f"--{option} '{path}' would overwrite {what}: choose another file, or give --force"
    )


def format_of(path: Path, formats: Mapping[str, _Format]) -> _Format:
    """Choose by the suffix."""
    if path.suffix.lower() not in formats:
        raise SettingError(f"--out '{path}' must end in one of {', '.join(formats)}")
    return formats[path.suffix.lower()]
