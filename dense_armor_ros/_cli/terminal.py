"""Tables and progress bars. Names from users' files are shown as text, never as markup."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from dense_armor_ros._text import printable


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
        task, shown = bar.add_task(printable(label), total=1.0), 0.0

        def advance(share: float) -> None:
            nonlocal shown
            if share > shown + 0.002:
                shown = share
                bar.update(task, completed=share)

        yield advance
