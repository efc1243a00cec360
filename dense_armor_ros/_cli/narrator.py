"""Tell, line by line, what a running learner publishes."""

from __future__ import annotations

from dense_armor_ros._stream.step import Step


class Narrator:
    """Prints the error and the latency each second, and each contact and load as it happens."""

    def __init__(self) -> None:
        """Start before the first step."""
        self.time, self._contact = -1.0, False
        self._mass_before = self._weigh_until = 0.0
        self._squares: list[float] = []

    def tell(self, step: Step, diagnostics: dict[str, str]) -> None:
        """Take in one step."""
        assert step.payload_mass is not None
        second_over, self.time = int(step.time) > max(int(self.time), 0), step.time
        self._squares.append(float(((step.measured - step.predicted) ** 2).mean()))
        if step.contact != self._contact:
            self._contact = bool(step.contact)
            self._say("contact: learning pauses" if step.contact else "contact over")
            self._mass_before = step.payload_mass if step.contact else self._mass_before
            self._weigh_until = 0.0 if step.contact else step.time + 0.3
        change = step.payload_mass - self._mass_before
        if step.time < self._weigh_until and abs(change) > 0.1:
            self._say(f"that was a load: the payload changed by {change:+.2f} kg")
            self._weigh_until = 0.0
        if second_over and "urdf_rmse_nm" in diagnostics:
            self._say(
                f"error {(sum(self._squares) / len(self._squares)) ** 0.5:5.2f} Nm   "
                f"URDF alone, over 5 s {float(diagnostics['urdf_rmse_nm']):5.2f} Nm   "
                f"latency {float(diagnostics['latency_p50_us']):4.0f} us   "
                f"payload {step.payload_mass:+.2f} kg"
            )
            self._squares = []

    def _say(self, text: str) -> None:
        print(f"{self.time:5.1f} s  {text}", flush=True)
