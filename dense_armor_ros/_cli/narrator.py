"""Tell, line by line, what a running learner publishes."""

from __future__ import annotations

from dense_armor_ros._event import Event
from dense_armor_ros._stream.step import Step


class Narrator:
    """Prints the error and the latency each second, and each contact and load as it happens."""

    def __init__(self) -> None:
        """Start before the first step."""
        self.time = -1.0
        self.events: list[Event] = []
        self._squares: list[float] = []

    def expect_load(self) -> None:
        """Say that a load has been announced."""
        self._say("the cell announces a part, but not its mass")

    def tell(self, step: Step, diagnostics: dict[str, str]) -> None:
        """Take in one step."""
        assert step.payload_mass is not None
        second_over, self.time = int(step.time) > max(int(self.time), 0), step.time
        self._squares.append(float(((step.measured - step.predicted) ** 2).mean()))
        for event in step.events:
            self._tell_event(event)
        if second_over and "urdf_rmse_nm" in diagnostics:
            self._say(
                f"error over 1 s {(sum(self._squares) / len(self._squares)) ** 0.5:5.2f} Nm   "
                f"URDF alone over 5 s {float(diagnostics['urdf_rmse_nm']):5.2f} Nm   "
                f"latency {float(diagnostics['latency_p50_us']):4.0f} us   "
                f"payload {step.payload_mass:+.2f} kg"
            )
            self._squares = []

    def sum_up(self) -> None:
        """List the events."""
        print("The events, as ~/events gave them:")
        for event in sorted(self.events, key=lambda event: event.start):
            print(f"{event.start:5.1f} s  {event.kind:8} {event.message}")

    def _tell_event(self, event: Event) -> None:
        if event.kind == "contact" and event.end is None:
            self._say("contact: learning pauses")
            return
        self.events.append(event)
        if event.kind == "contact":
            self._say(f"contact over: up to {event.force:.0f} N on {event.link}")
        elif event.kind == "ready" and event.ready:
            self._say("ready: every joint has moved enough")
        elif event.kind == "load" and event.mass > event.before:
            self._say(f"the part weighs {event.mass - event.before:.2f} kg")
        elif event.kind == "dropped":
            self._say(f"the part has fallen: {event.mass:.2f} kg is gone")

    def _say(self, text: str) -> None:
        print(f"{self.time:5.1f} s  {text}", flush=True)
