"""Print warnings, among them those that a checkpoint holds."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from dense_armor_ros._checkpoints.archive import read_state, reading
from dense_armor_ros._text import printable
from dense_armor_ros.arm._internal import Estimator, restore


def read_with_cautions(path: Path) -> tuple[Estimator, datetime]:
    """Return a checkpoint's model and when it was saved. Warn if a wrong set-up has spoiled it."""
    with reading(path):
        state = read_state(path)
        findings = state.facts.get("findings", ())
        warn(f"'{path}' was learned under a wrong set-up: {text}" for text in findings)
        return restore(state), datetime.fromisoformat(state.facts["saved"]).astimezone()


def warn(sentences: Iterable[str]) -> None:
    """Print each sentence once, on standard error."""
    for sentence in dict.fromkeys(sentences):
        print(printable(f"warning: {sentence}"), file=sys.stderr)
