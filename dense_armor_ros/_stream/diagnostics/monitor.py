"""Sum up each second of a live stream: its input, the model and the timing."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from dense_armor_ros._common.text import listed
from dense_armor_ros._signals.compiled import COMPILED
from dense_armor_ros._stream.diagnostics.model_warnings import (
    SPOILED,
    model_warnings,
    wear_warnings,
)
from dense_armor_ros._stream.diagnostics.problems import DRIVES_OFF, problems, recent_errors
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.optim._presets import name_of

_OVERRUNS = 0.05  # of the samples; the odd one is the operating system's doing
_OVERLOAD = 0.02  # of the samples missed, while the node is this busy:
_BUSY = 0.4
_REMEMBERED = 10.0  # s for which a single event keeps a status at WARN


class Status(NamedTuple):
    """One part of a report.

    Attributes:
        summary: Stands in for the `problems` when there are none.
        severe: Whether a problem is an error, and not a warning.
        logged: Whether the problems have been logged already.
    """

    part: str
    summary: str
    problems: dict[str, str]
    values: Mapping[str, object]
    severe: bool = False
    logged: bool = False


class Monitor:
    """Compares a pipeline's counters with those of the report before.

    Attributes:
        latencies: Seconds in predict plus learn, for each sample since that report.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        """Start counting now."""
        self._pipeline = pipeline
        self.latencies: list[float] = []
        self._counts: Counter[str] = Counter()
        self._time = time.monotonic()
        self._cpu = time.thread_time()
        self._missed = self._overruns = 0
        self._events: dict[str, tuple[int, float]] = {}

    def report(self, age: float) -> list[Status]:
        """Return the statuses since the last call. `age` is that of the latest message."""
        now = time.monotonic()
        cpu = time.thread_time()
        counts = self._pipeline.counts
        seconds = max(now - self._time, 1e-3)
        new = counts - self._counts
        statuses = [
            self._input(new, seconds),
            self._model(now),
            self._timing(age, (cpu - self._cpu) / seconds, new["overload"]),
            self._health(),
        ]
        self._time = now
        self._cpu = cpu
        self._counts = counts.copy()
        self.latencies.clear()
        return statuses

    def _input(self, new: Counter[str], seconds: float) -> Status:
        counts = self._pipeline.counts
        clock = self._pipeline.input.clock
        rate = new.total() / seconds
        values = {
            "input_rate_hz": rate,
            "samples_received": counts.total(),
            "samples_learned": counts["learned"],
            "samples_skipped": counts.total() - counts["learned"],
            **{f"skipped_{cause}": n for cause, n in sorted(counts.items()) if cause != "learned"},
            "gaps": clock.gaps,
            "time_jumps": clock.jumps,
            "timed_by_arrival": clock.unstamped,
        }
        return Status("input", f"{rate:.0f} Hz", dict(problems(self._pipeline, new)), values)

    def _model(self, now: float) -> Status:
        estimator = self._pipeline.estimator
        found = {}
        happened = model_warnings(estimator)
        name = name_of(type(estimator.status.optimizer))
        for key, (count, text) in happened.items():
            seen, when = self._events.get(key, (0, -math.inf))
            self._events[key] = count, now if count > seen else when
            if count and now - self._events[key][1] < _REMEMBERED:
                found[key] = text
        if estimator.status.spoiled:
            found["spoiled"] = SPOILED
        values: dict[str, object] = {
            "optimizer": name,
            "joints": " ".join(self._pipeline.names),
            "learning": estimator.status.learning,
            "ready": self._pipeline.ready,
            "needs_motion": " ".join(estimator.status.unready),
            "drives_off": not self._pipeline.driven,
            "contact": estimator.contact,
            "payload_kg": estimator.payload.mass,
            "least_part_kg": estimator.least_part,
            "rollbacks": estimator.status.rollbacks,
            "recoveries": estimator.status.recoveries,
            "loads_found": estimator.status.loads_found,
            "relearns": estimator.status.arm_changes,
            **{f"shadow/{key}/rmse_nm": rmse for key, rmse in self._pipeline.shadows.rmse.items()},
        }
        summary = name
        if errors := recent_errors(self._pipeline):
            values["rmse_nm"], values["urdf_rmse_nm"] = errors
            summary = f"{name}: {errors[0]:.3g} Nm, the URDF alone {errors[1]:.3g} Nm"
        if not self._pipeline.driven:
            summary += f"; {DRIVES_OFF}"
        elif estimator.status.unready:
            summary += (
                f"; not ready until {listed(estimator.status.unready)} have moved more, both ways"
            )
        return Status("model", summary, found, values, severe=estimator.status.spoiled)

    def _health(self) -> Status:
        entries = self._pipeline.estimator.wear()
        values = {f"{entry.joint}/{entry.quantity}_change": entry.change for entry in entries}
        summary = "as at the baseline" if entries else "no baseline yet"
        return Status("health", summary, wear_warnings(entries), values)

    def _timing(self, age: float, busy: float, shed: int) -> Status:
        clock = self._pipeline.input.clock
        found = {}
        latencies = sorted(self.latencies) or [0.0]
        count = len(latencies)
        deadline = max(clock.period, self._pipeline.input.interval)
        overruns = sum(latency > deadline > 0.0 for latency in latencies)
        missed = clock.losses.count - self._missed
        self._missed = clock.losses.count
        self._overruns += overruns
        advice = "set max_rate, or use fewer shadows"
        if overruns > _OVERRUNS * count:
            found["overruns"] = (
                f"{overruns} deadline overruns, steps longer than a period: {advice}"
            )
        if shed:
            found["dropped"] = f"the node cannot keep up, and samples were dropped: {advice}"
        elif missed > _OVERLOAD * count and (busy > _BUSY or missed > count / 4):
            found["dropped"] = f"{missed} samples were dropped. If the node is overloaded, {advice}"
        p50, p99 = (1e6 * latencies[int(share * count)] for share in (0.5, 0.99))
        values: dict[str, object] = {
            "latency_p50_us": p50,
            "latency_p99_us": p99,
            "latency_max_us": 1e6 * latencies[-1],
            "overruns": self._overruns,
            "samples_dropped": clock.losses.count,
            "message_age_ms": 1e3 * age,
            "cpu_percent": 100.0 * busy,
            "compiled": COMPILED,
        }
        summary = f"{p50:.0f} us a sample" + ("" if COMPILED else ", not compiled")
        return Status("timing", summary, found, values)
