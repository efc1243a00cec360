"""Run `torques` on a CSV as a user would, but in this process, which saves its start-up."""

from __future__ import annotations

import contextlib
import csv
import io
import json
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from dense_armor_ros._cli.main import main


class Replayed(NamedTuple):
    """What `torques replay` prints with `--json`, and the columns that it writes with `--out`."""

    summary: dict[str, Any]
    rows: np.ndarray

    def events(self, *kinds: str) -> list[dict[str, Any]]:
        """Return the events of those kinds."""
        return [event for event in self.summary["events"] if event["kind"] in kinds]

    @property
    def counts(self) -> Counter[str]:
        """The number of events of each kind."""
        return Counter(event["kind"] for event in self.summary["events"])

    def forces(self, suffix: str = "") -> np.ndarray:
        """Return the force on the tip, or with the suffix `_stddev` its standard deviation."""
        return np.nan_to_num(np.column_stack([self.rows[f"force_{x}{suffix}"] for x in "xyz"]))


class Scratch:
    """A temporary folder for the command's files. It goes with this object."""

    def __init__(self) -> None:
        """Make the folder."""
        self._folder = tempfile.TemporaryDirectory()

    def path(self, name: str) -> Path:
        """Return where a file of that name goes."""
        return Path(self._folder.name, name)

    def write(
        self,
        log: Any,
        names: Sequence[str],
        rows: Any = slice(None),
        extra: Mapping[str, np.ndarray] | None = None,
        **changed: np.ndarray | None,
    ) -> Path:
        """Write some rows of a log as a CSV. A signal may be changed, or left out with None."""
        columns = {"time": log.time}
        for kind in ("position", "velocity", "effort"):
            if (values := changed.get(kind, getattr(log, kind))) is not None:
                columns |= {f"{name}/{kind}": values[:, j] for j, name in enumerate(names)}
        columns |= extra or {}
        table = np.column_stack(list(columns.values()))[rows].round(7).tolist()
        with self.path("in.csv").open("w", newline="") as file:
            cells = ([x if x == x else "" for x in row] for row in table)
            csv.writer(file).writerows([columns, *cells])
        return self.path("in.csv")

    def run(self, *arguments: object) -> str:
        """Return what the command prints. Raise ValueError if that is only an error."""
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as errors,
        ):
            main(list(map(str, arguments)))
        if not out.getvalue():
            raise ValueError(errors.getvalue().strip())
        return out.getvalue()

    def replay(self, *arguments: object) -> Replayed:
        """Replay a recording."""
        out = self.path("out.csv")
        summary = json.loads(self.run("replay", *arguments, "--json", "--out", out))
        return Replayed(summary, np.genfromtxt(out, delimiter=",", names=True, deletechars=""))

    def exported_mass(self, checkpoint: Path) -> float:
        """Return the payload that a checkpoint's export has."""
        self.run("export", checkpoint, "--out", self.path("export.yaml"))
        return yaml.safe_load(self.path("export.yaml").read_text())["payload"]["mass"]
