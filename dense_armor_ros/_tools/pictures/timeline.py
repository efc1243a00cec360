"""Draw a journal's events over the time of day."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from dense_armor_ros._common.events import KINDS, PART_FAULTS
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._storage.journal.runs import utc
from dense_armor_ros._tools.pictures import new_figure, save

_MOST_POINTS = 4000  # of each kind


def draw_timeline(path: Path, title: str, events: Iterable[Record]) -> None:
    """Draw a row for each kind of event, each contact's force, and the load."""
    from dateutil import tz  # comes with Matplotlib
    from matplotlib import dates

    by_kind = _thinned(events)
    figure = new_figure(title, 7.0)
    kinds, forces, masses = figure.subplots(3, sharex=True)
    for row, kind in enumerate(KINDS):
        colour = KINDS[kind].colour
        own = by_kind[kind]
        time = np.array([round(1e3 * utc(event["time"]).timestamp()) for event in own], "M8[ms]")
        kinds.plot(time, np.full(len(own), row), "|", color=colour, ms=12, mew=2)
        if kind == "contact":
            forces.plot(time, [event.get("force") for event in own], "o", color=colour, ms=4)
        elif kind == "load" and own:
            mass = [event.get("mass") for event in own]
            masses.step(time, mass, ".-", where="post", color=colour, lw=1, label="load")
        elif kind in PART_FAULTS and own:
            label = "dropped: the mass lost" if kind == "dropped" else kind
            masses.plot(
                time, [e.get("mass") for e in own], "x", color=colour, ms=8, mew=2, label=label
            )
    kinds.set_yticks(range(len(KINDS)), list(KINDS))
    kinds.set_ylim(len(KINDS) - 0.5, -0.5)
    forces.set(ylabel="peak force, N", ylim=(0, None))
    masses.set(ylabel="mass, kg", xlabel="local time")
    locator = dates.AutoDateLocator(tz=tz.tzlocal())
    masses.xaxis.set_major_locator(locator)
    masses.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=tz.tzlocal()))
    if masses.get_legend_handles_labels()[0]:
        figure.legend(loc="upper right", ncol=4, frameon=False, fontsize=8)
    save(figure, path)


def _thinned(events: Iterable[Record]) -> dict[str, list[Record]]:
    """Sort events by kind. Where there are too many, keep the largest of each span of time."""
    by_kind: dict[str, list[Record]] = defaultdict(list)
    for event in events:
        own = by_kind[event["kind"]]
        own.append(event)
        if len(own) == _MOST_POINTS:
            times = [utc(each["time"]).timestamp() for each in own]
            spans = np.digitize(times, np.linspace(times[0], times[-1], _MOST_POINTS // 2))
            by_size = sorted(zip(spans, own, strict=True), key=lambda pair: pair[1].get("force", 0))
            own[:] = [each for _, each in sorted(dict(by_size).items())]
    return by_kind
