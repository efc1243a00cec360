"""Tables, progress bars and warnings. Names from users' files are text, never markup."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.checkpoints.archive import read_state, reading
from dense_armor_ros.arm._internal import Estimator, restore


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Print numbers to three decimals, on lines as long as they need to be."""
    table = Table(box=box.SIMPLE_HEAD)
    for index, head in enumerate(heads):
        table.add_column(Text(printable(head)), justify="right" if index else "left")
    for row in rows:
        cells = (printable(cell) if isinstance(cell, str) else f"{cell:.3f}" for cell in row)
        table.add_row(*map(Text, cells))
    print(printable(title))
    Console(width=1000).print(table)


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Show a bar on standard error if that is a terminal; give a function that sets its share."""
    console = Console(stderr=True)
    if not console.is_terminal:  # in older Rich, even a disabled bar prints an empty line
        yield lambda share: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(printable(label), total=1.0)
        shown = 0.0

        def advance(share: float) -> None:
            nonlocal shown
            if share > shown + 0.002:
                shown = share
                bar.update(task, completed=share)

        yield advance


def read_with_cautions(path: Path) -> tuple[Estimator, dict[str, Any]]:
    """Return a checkpoint's model and its facts. Warn if a wrong set-up has spoiled it."""
    with reading(path):
        state = read_state(path)
        findings = state.facts.get("findings", ())
        warn(f"'{path}' was learned under a wrong set-up: {text}" for text in findings)
        datetime.fromisoformat(state.facts["saved"])  # so that damage is named here
        return restore(state), state.facts


def warn(sentences: Iterable[str]) -> None:
    """Print each sentence once, on standard error."""
    for sentence in dict.fromkeys(sentences):
        print(printable(f"warning: {sentence}"), file=sys.stderr)
