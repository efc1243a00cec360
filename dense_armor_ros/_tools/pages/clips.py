"""Read a journal's clip, and thin it to the curves that a page draws."""

import csv
import math
from pathlib import Path
from typing import Any

from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal import FORCE_COLUMNS
from dense_armor_ros._tools.pages import rounded

_MOST_POINTS = 300
_MOST_JOINTS = 20


def read_clip(path: Path, start: float) -> dict[str, Any] | None:
    """Return the force and each joint's efforts by seconds from `start`, or None if it is damaged.

    Of the samples that one point stands for, that with the largest force is kept.
    """
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            titles, *rows = csv.reader(file)
        rows = [row for row in rows if len(row) == len(titles)]  # a kill may cut the last one short
        places = [titles.index(title) for title in FORCE_COLUMNS if title in titles]
        forces = [math.hypot(*(float(row[place] or 0.0) for place in places)) for row in rows]
        stride = math.ceil(len(rows) / _MOST_POINTS)
        spans = (range(len(rows))[first : first + stride] for first in range(0, len(rows), stride))
        kept = [max(span, key=forces.__getitem__) for span in spans]
        columns = {
            title: [float(rows[index][place] or math.nan) for index in kept]
            for place, title in enumerate(titles)
        }
        time = [stamp - start for stamp in columns["time"]]
    except (OSError, ValueError, KeyError, csv.Error):
        return None
    components = [columns[title] for title in FORCE_COLUMNS if title in columns]
    names = [title.removesuffix("/effort") for title in titles if title.endswith("/effort")]
    joints = [
        {
            "name": printable(name[:80]),
            "measured": rounded(columns[f"{name}/effort"]),
            "predicted": rounded(columns.get(f"{name}/predicted", ())),
        }
        for name in names
        if any(map(math.isfinite, columns[f"{name}/effort"]))  # a carrier's joints have no effort
    ]
    force = rounded(math.hypot(*vector) for vector in zip(*components, strict=True))
    return {"time": rounded(time), "force": force, "joints": joints[:_MOST_JOINTS]}
