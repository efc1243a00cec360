"""Sum up a replay without keeping its samples."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dense_armor_ros._common.events import Event
from dense_armor_ros._stream.step import Step

_BINS_PER_E_FOLD = 100  # step times are kept to 1%


class Score:
    """Errors from `start` seconds on; samples, contacts and step times throughout."""

    def __init__(self, start: float = 0.0) -> None:
        """Start empty."""
        self._start = start
        self._names: Sequence[str] = ()
        self._sums: Any = 0.0  # per joint: squared error, the URDF's, and errors within 2 stddev
        self._times: Counter[int] = Counter()
        self._last_time = 0.0
        self._mass = 0.0
        self._ready_at: float | None = None
        self._events: dict[object, Event] = {}
        self.samples = self.scored = 0

    def add(self, step: Step) -> None:
        """Take in one step."""
        self.samples += 1
        if step.seconds is not None and step.payload_mass is not None:
            self._times[round(math.log(step.seconds + 1e-9) * _BINS_PER_E_FOLD)] += 1
            self._mass = step.payload_mass
        self.add_events(step.events)
        self._last_time = step.time
        if step.urdf is None:
            return
        if step.ready and self._ready_at is None:
            self._ready_at = step.time
        if step.names is not self._names:  # more joints have turned up, or the model began anew
            self._names = step.names
            self._sums = 0.0
            self.scored = 0
        if step.time >= self._start:
            error = step.measured - step.predicted
            urdf_error = step.measured - step.urdf
            self._sums += np.array([error**2, urdf_error**2, abs(error) <= 2 * step.stddev])
            self.scored += 1

    def add_events(self, events: Iterable[Event]) -> None:
        """Keep events. The end of a contact takes the place of its start."""
        for event in events:
            self._events[event.start if event.kind == "contact" else (len(self._events),)] = event

    def summary(self) -> dict[str, Any]:
        """Return the figures. The errors are None if no sample was scored."""
        errors: dict[str, Any] = dict.fromkeys(("rmse", "urdf_rmse", "within_2_stddev"))
        joints = {}
        if self.scored:
            means = self._sums / self.scored
            rmse, urdf_rmse = np.sqrt(means[:2].mean(1)).tolist()
            errors = {
                "rmse": rmse,
                "urdf_rmse": urdf_rmse,
                "within_2_stddev": float(means[2].mean()),
            }
            for name, (own, urdf) in zip(self._names, np.sqrt(means[:2].T).tolist(), strict=True):
                joints[name] = {"rmse": own, "urdf_rmse": urdf}
        events = sorted(self._events.values(), key=lambda event: event.start)
        contacts = [
            {
                "start": event.start,
                "end": self._last_time if event.end is None else event.end,
                "link": event.link,
                "force": event.force,
            }
            for event in events
            if event.kind == "contact"
        ]
        return {
            "samples": self.samples,
            "scored": self.scored,
            **errors,
            "joints": joints,
            "step_us": {"p50": self._step_us(0.5), "p99": self._step_us(0.99)},
            "contacts": len(contacts),
            "contact_events": contacts,
            "events": events,
            "ready_at": self._ready_at,
            "payload_mass": self._mass,
        }

    def _step_us(self, share: float) -> float:
        bins, counts = np.array(sorted(self._times.items())).T
        found = bins[np.searchsorted(np.cumsum(counts), share * counts.sum())]
        return round(1e6 * math.exp(found / _BINS_PER_E_FOLD), 1)
