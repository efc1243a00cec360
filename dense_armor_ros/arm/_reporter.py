"""Keep the learner's events until they are taken, and make all but those of the load."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._common.events import Event
from dense_armor_ros._common.findings import Finding
from dense_armor_ros.arm._forces.wrench import Touch
from dense_armor_ros.arm._health.wear import Wear
from dense_armor_ros.arm._signals.motion import Prediction

_MOST_WAITING = 10_000  # events, for a program that never takes any; the oldest are dropped
_WEAR_OVER = 0.5  # the severity below which a change that was reported can be reported anew


def wear_sentence(entry: Wear) -> str:
    """Put a change into words."""
    size = f"{entry.change:+.0%}" if entry.quantity == "friction" else f"{entry.change:+.2f} Nm"
    return f"{entry.quantity} of {entry.joint} has changed by {size} since the baseline"


class Reporter:
    """Reports a contact twice: as it starts, and with its end and its peak force once it is over.

    Attributes:
        events: Those that have not been taken yet.
        ready: As last reported.
    """

    def __init__(self) -> None:
        """Start with no event."""
        self.events: deque[Event] = deque(maxlen=_MOST_WAITING)
        self.ready = False
        self._worn: set[tuple[str, str]] = set()
        self._causes: set[str] = set()
        self._locate: Callable[[Prediction, Vector], Touch]
        self._contact_start: float | None = None
        self._peak: tuple[float, Prediction, Vector]

    def take(self) -> list[Event]:
        """Hand over the events."""
        events = self.events
        return [events.popleft() for _ in range(len(events))]

    def begin(self, time: float) -> None:
        """Give the time of the first sample to the events from before it."""
        for event in self.events:
            event["start"] = time

    def gap(self, start: float, end: float) -> None:
        """Report that no sample was usable between two times."""
        text = f"No usable joint states came for {end - start:.1f} s."
        self.events.append(Event.of("gap", start, text, end, seconds=end - start))

    def compare_readiness(self, time: float, reasons_against: list[str]) -> None:
        """Report a change."""
        if self.ready != (ready := not reasons_against):
            self.ready = ready
            text = "The model is ready."
            text = text if ready else f"The model is not ready: {reasons_against[0]}."
            self.events.append(Event.of("ready", time, text, ready=ready))

    def compare_findings(self, time: float, findings: list[Finding]) -> None:
        """Report each fault of the set-up that is new. An arm that moves little is at no fault."""
        for cause, message, *_ in findings:
            if cause not in (*self._causes, "motion"):
                text = f"The set-up is wrong: {message}."
                self.events.append(Event.of("setup", time, text, cause=cause))
        self._causes = {finding.cause for finding in findings}

    def touched(
        self, time: float, sample: Prediction, signal: Vector, locate: Callable[..., Touch]
    ) -> None:
        """Take a sample of a contact. `locate` takes a sample and its signal."""
        size = dot(signal, signal)
        if self._contact_start is None or size > self._peak[0]:
            self._peak = size, sample, signal
        if self._contact_start is None:
            self._contact_start = time
            self._locate = locate
            self._report_contact(time, None)

    def released(self, time: float, explanation: str = "") -> None:
        """End the contact, if there is one. The explanation is added to its message."""
        start = self._contact_start
        self._contact_start = None
        if start is not None:
            self._report_contact(start, time, explanation)

    def compare_wear(self, time: float, entries: Iterable[Wear]) -> None:
        """Report each change that has become alarming."""
        worn = set()
        for entry in entries:
            key = entry.joint, entry.quantity
            if entry.alarming and key not in self._worn:
                fields = {"joint": entry.joint, "quantity": entry.quantity, "change": entry.change}
                text = f"The {wear_sentence(entry)}."
                self.events.append(Event.of("wear", time, text, None, **fields))
            if entry.alarming or (key in self._worn and entry.severity > _WEAR_OVER):
                worn.add(key)
        self._worn = worn

    def _report_contact(self, start: float, end: float | None, explanation: str = "") -> None:
        _, sample, signal = self._peak
        link, vector = self._locate(sample, signal)
        force = math.hypot(*vector)
        text = f"Something touches {link} with {force:.0f} N."
        if end is not None:
            text = f"Something touched {link} for {end - start:.1f} s, with up to {force:.0f} N."
        self.events.append(
            Event.of("contact", start, text + explanation, end, link=link, force=force)
        )
