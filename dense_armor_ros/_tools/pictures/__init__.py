"""What all pictures share: the figure, colours, and text that stays text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing

DRAWN_BY = "torques, of dense_armor_ros"
"""Stands in each picture, so that it can be told from other files."""


def new_figure(title: str, height: float) -> Any:
    """Return a figure of that height in inches."""
    from matplotlib.figure import Figure  # slow to import, and most replays draw nothing

    figure = Figure(figsize=(11, height), constrained_layout=True)
    figure.suptitle(plain(title), x=0.01, ha="left")
    return figure


def save(figure: Any, path: Path) -> None:
    """Write it whole, in the format of the suffix."""
    with replacing(path, "wb") as file:
        figure.savefig(
            file, format=path.suffix[1:].lower(), dpi=100, metadata={"Creator": DRAWN_BY}
        )


def plain(text: str) -> str:
    """Keep Matplotlib from reading a name as mathematics, or failing on it."""
    return printable(text).replace("$", r"\$")
