"""Write the steps of a replay as CSV."""

from __future__ import annotations

import csv
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np

from dense_armor_ros._common.text import inert
from dense_armor_ros._stream.step import Step

_KINDS = ("measured", "predicted", "stddev")
_WRENCH = [f"{part}_{axis}" for part in ("force", "torque") for axis in "xyz"]
_WRENCH_STDDEV = [f"{name}_stddev" for name in _WRENCH]
_LOOK_AHEAD = 2000  # predictions after which the set of joints is known


def write_rows(file: IO[str], steps: Iterator[Step]) -> Iterator[Step]:
    """Write each step, and pass it on."""
    first = []
    predictions = 0
    for step in steps:
        first.append(step)
        predictions += step.predicted is not None
        if predictions == _LOOK_AHEAD:
            break
    names = max((step.names for step in first), key=len)
    writer = csv.writer(file, lineterminator="\n")
    heads = [f"{inert(name)}/{kind}" for name in names for kind in _KINDS]
    last = [*_WRENCH, *_WRENCH_STDDEV, *(f"{inert(name)}/external" for name in names)]
    writer.writerow(["time", *heads, "contact", "payload_mass", *last])
    for step in itertools.chain(first, steps):
        contact = None if step.contact is None else int(step.contact)
        wrench = (
            [None] * 2 * len(_WRENCH) if step.wrench is None else np.ravel(step.wrench).tolist()
        )
        cells = [*_cells(step, names, _KINDS), contact, step.payload_mass, *wrench]
        cells += _cells(step, names, ("external",))
        writer.writerow([round(step.time, 9), *cells])
        yield step


def _cells(step: Step, names: Sequence[str], kinds: Sequence[str]) -> list[float | None]:
    arrays = [getattr(step, kind) for kind in kinds]
    of_joint = {}
    if all(array is not None for array in arrays):
        of_joint = dict(zip(step.names, np.transpose(arrays).tolist(), strict=True))
    values = (value for name in names for value in of_joint.get(name, [math.nan] * len(kinds)))
    return [value if math.isfinite(value) else None for value in values]
