"""Judge the model and the arm: readiness, faults of the set-up, and wear. Report what changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros._common.findings import Finding
from dense_armor_ros.arm._health.signatures import Signatures, SignatureTracker
from dense_armor_ros.arm._health.watchdog import Watchdog
from dense_armor_ros.arm._health.wear import (
    Wear,
    settled_joints,
    wear,
    with_baseline,
    with_wear_confirmed,
)
from dense_armor_ros.arm._learning.history import History
from dense_armor_ros.arm._model.model import Model

_WEAR_OVER = 0.5  # the severity below which a change that was reported can be reported anew


class HealthMonitor:
    """Keeps what has been reported, so that each change is reported once.

    Attributes:
        watchdog, gears: Watch the model, and the joints' signatures.
        ready, unready: Whether the model can be trusted; the joints that need more motion.
        awaits_check: Whether a check of the set-up must come first.
        findings: All that is known to be wrong with the set-up.
    """

    def __init__(self, joints: int, emit: Callable[[Event], None]) -> None:
        """Start with a model that is not ready."""
        self.watchdog = Watchdog()
        self.gears = SignatureTracker(Signatures.empty(joints))
        self.ready = self.awaits_check = False
        self.unready: list[str] = []
        self.findings: list[Finding] = []
        self._emit = emit
        self._worn: set[tuple[str, str]] = set()

    @property
    def sound(self) -> bool:
        """Whether the model says something of the arm. Under a wrong set-up it merely drifts."""
        return not (self.watchdog.failed or any(each.spoils_model for each in self.findings))

    def take_findings(self, time: float, findings: Iterable[Finding]) -> None:
        """Report each fault of the set-up that is new. An arm that moves little is at no fault."""
        known = {"motion", *(finding.cause for finding in self.findings)}
        self.findings = list(findings)
        for cause, message, *_ in self.findings:
            if cause not in known:
                self._emit(Event.of("setup", time, f"The set-up is wrong: {message}.", cause=cause))

    def review_readiness(self, time: float, model: Model) -> None:
        """Report a change. A joint that has been known stays so, until another model is adopted."""
        if self.unready:
            known = dict(zip(model.regressor.robot.names, model.known_joints, strict=True))
            self.unready = [name for name in self.unready if not known[name]]
        reasons = [f"the set-up is wrong ({f.cause})" for f in self.findings if f.spoils_model]
        reasons += ["it is far worse than the URDF alone"] * self.watchdog.failed
        reasons += ["its joints have not moved enough"] * bool(self.unready)
        reasons += ["the IMU has yet to be checked against the efforts"] * self.awaits_check
        if self.ready == bool(reasons):
            self.ready = not reasons
            text = f"The model is not ready: {reasons[0]}." if reasons else "The model is ready."
            self._emit(Event.of("ready", time, text, ready=self.ready))

    def wear(self, model: Model, threshold: float) -> list[Wear]:
        """Compare the arm with its baseline."""
        threshold *= self.sound
        return wear(model, threshold) + self.gears.wear(model.regressor.robot.names, threshold > 0)

    def review_wear(
        self, time: float, history: History, velocity: Vector, threshold: float
    ) -> History:
        """Take the baselines that are due, count a second of motion, and report new wear."""
        settled = settled_joints(history.trusted)
        history = history.changed(lambda model: with_baseline(model, settled))
        entries = self.wear(history.trusted, threshold)
        of_model = [entry for entry in entries if entry.quantity in ("friction", "offset")]
        seconds = with_wear_confirmed(history.trusted, of_model, velocity).wear_seconds
        worn = set()
        for entry in entries:
            key = entry.joint, entry.quantity
            if entry.alarming and key not in self._worn:
                self._emit(Event.of("wear", time, f"The {entry.sentence}.", None, **entry.fields))
            if entry.alarming or (key in self._worn and entry.severity > _WEAR_OVER):
                worn.add(key)
        self._worn = worn
        if (seconds == history.trusted.wear_seconds).all():
            return history
        return history.changed(lambda model: replace(model, wear_seconds=seconds))
