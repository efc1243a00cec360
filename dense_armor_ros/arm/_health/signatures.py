"""Each joint's signature: its ripple, its tones, and its friction by angle; and how they change.

A sample only adds to `JointSums`. Twice a second, at a sample with no other work, one joint's sums
are read. Its baseline is the first signature that rests on enough motion. A change is warned of
once it has lasted, in motion like that of the baseline.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros.arm._health import binding, ripple, vibration
from dense_armor_ros.arm._health.by_angle import ByAngle
from dense_armor_ros.arm._health.joint_sums import FRICTION_BINS, JointSums
from dense_armor_ros.arm._health.wear import Wear, is_like_baseline
from dense_armor_ros.arm._model.model import Model

_READING_PERIOD = 0.5  # s
_MEMORY = 15.0  # s of a joint's own sliding, as are all times below
_LEAST_MOTION = 2.0  # for a signature; one that was stored stays until there is `_MEMORY`
_BASELINE_AFTER = 30.0
_LASTING = 8.0
_GROWTH = 2.0  # factor by which a line or a tone must have grown
_LEAST_AMPLITUDE = 0.3  # nominal errors by which it must have, too
_BINDING = 0.5  # of the joint's friction, that a hump must have
_LEAST_BINDING = 2.0  # nominal errors, the same
_QUANTITIES = ("ripple", "vibration", "binding")


class Signatures(NamedTuple):
    """What a checkpoint holds. Each array is by joint, and then by baseline and present if 2 long.

    Attributes:
        centre: The middle of the turn over which angles are counted.
        seconds: Of sliding, that have been read.
        motion: The mean speed and absolute torque; zeros for a baseline that is not yet taken.
        spectra, lines, waves: See `ripple.Spectrum`.
        share: Of the waves, that has proved right on later samples, and so is predicted.
        tones, profiles: Amplitudes by frequency; friction by angle.
        changes: For each quantity: the change in Nm, its severity, its place, and how long it held.
    """

    centre: Vector
    seconds: Vector
    motion: Vector
    spectra: Vector
    lines: Vector
    waves: Vector
    share: Vector
    tones: Vector
    profiles: Vector
    changes: Vector

    @classmethod
    def empty(cls, joints: int) -> Signatures:
        """Return those of an arm that has not moved."""
        shapes = {
            "motion": (2, 2),
            "spectra": (2, ripple.HIGHEST_ORDER),
            "lines": (ripple.MOST_LINES, 2),
            "waves": (ripple.MOST_LINES, 5),
            "tones": (2, vibration.FREQUENCIES),
            "profiles": (2, FRICTION_BINS),
            "changes": (len(_QUANTITIES), 4),
        }
        return cls(*(np.zeros((joints, *shapes.get(name, ()))) for name in cls._fields))

    def copy(self) -> Signatures:
        """Return one that later samples do not change."""
        return Signatures(*(array.copy() for array in self))

    def spectrum_of(self, joint: int) -> Vector:
        """Return a joint's present amplitudes in Nm, by whole cycles a turn."""
        return self.spectra[joint, 1]

    @staticmethod
    def growth(amplitude: float, past: float, unit: float) -> float:
        """Return a line's growth, over the least that is warned of. `unit` is the nominal error."""
        return (amplitude - past) / max((_GROWTH - 1.0) * past, _LEAST_AMPLITUDE * unit)

    def lines_of(self, joint: int) -> list[dict[str, float]]:
        """Return a joint's lines, the strongest first."""
        lines = self.lines[joint].tolist()
        return [{"order": order, "amplitude": size} for order, size in lines if size]


class SignatureTracker:
    """Keeps the sums and the signatures, and changes both in place.

    Attributes:
        by_angle: What they add to a prediction.
    """

    def __init__(self, signatures: Signatures) -> None:
        """Go on from stored signatures, with empty sums."""
        self.signatures = signatures
        joints = len(signatures.centre)
        self._sums: JointSums | None = None
        self._tones = vibration.Tones(joints)
        self._was_stored = signatures.seconds > _MEMORY
        self._seconds_read = np.zeros(joints)  # since this start
        self._seconds_in_sums = np.zeros(joints)  # at the last reading
        self._doubt = np.zeros((joints, FRICTION_BINS))
        self._since_reading = 0.0
        self._next_joint = 0
        for joint in range(joints):
            self._allow_for_binding(joint)
        self._predicted = signatures.waves.copy(), signatures.share.copy()
        self.by_angle = ByAngle(signatures.centre, *self._predicted, self._doubt)

    def add(
        self, model: Model, sample: Prediction, target: Vector, step: float, touched: bool
    ) -> None:
        """Take a sample, and its effort less the URDF's torque."""
        sums = self._sums
        if sums is None:
            if not self.signatures.seconds.any():
                self.signatures.centre[:] = sample.motion.position
            sums = self._sums = JointSums(
                self.signatures.centre.copy(), model.regressor.nominal_error
            )
        self.by_angle.add_residual(sample, target, step, touched, sums)
        self._since_reading += step
        if sums.seconds >= 1.0:
            if not sums.touched:
                self._tones.take(sums)
            sums.start_second()

    @property
    def reading_is_due(self) -> bool:
        """Whether `read_next` should be called."""
        return self._since_reading >= _READING_PERIOD

    def read_next(self, model: Model, learning: bool) -> None:
        """Read the next joint's sums. Without `learning`, the predicted ripple stays as it is."""
        joint = self._next_joint
        self._next_joint = (joint + 1) % len(self._doubt)
        self._since_reading = 0.0
        sums = self._sums
        if sums is None:
            return
        new_seconds = sums.sliding.item(0, joint) - self._seconds_in_sums.item(joint)
        least = _MEMORY if self._was_stored[joint] else _LEAST_MOTION
        if new_seconds <= 0.0 or self._seconds_read[joint] + new_seconds < least:
            return
        width = self._read(sums, joint, new_seconds)
        self._compare(model, joint, width, new_seconds)
        self._allow_for_binding(joint)
        sums.usual_error[:] = np.hypot(
            model.noise.in_steady_motion(0.15), 0.2 * model.regressor.nominal_error
        )
        sums.largest_step[:] = 2.0 * _least_binding(model)
        if learning:
            self._predicted = self.signatures.waves.copy(), self.signatures.share.copy()
        self.by_angle = ByAngle(self.signatures.centre, *self._predicted, self._doubt)

    def to_store(self) -> Signatures:
        """Return a copy, with the ripple that is being predicted."""
        waves, share = self._predicted
        return self.signatures.copy()._replace(waves=waves, share=share)

    def set_baseline(self) -> None:
        """Take every joint that has moved enough as it is now. The others get a new one later."""
        own = self.signatures
        for array in (own.motion, own.spectra, own.tones, own.profiles):
            array[:, 0] = array[:, 1]
        own.motion[own.seconds < _BASELINE_AFTER, 0] = 0.0
        own.changes[:] = 0.0
        self._doubt[:] = 0.0
        self.by_angle = ByAngle(own.centre, *self._predicted, self._doubt)

    def wear(self, names: tuple[str, ...], warns: bool) -> list[Wear]:
        """Return the changes that are at least half of what is warned of."""
        changes = self.signatures.changes
        entries = []
        for joint, kind in np.argwhere(changes[..., 1] > 0.5).tolist():
            change, severity, place, seconds = changes[joint, kind].tolist()
            alarming = warns and severity > 1.0 and seconds >= _LASTING
            entries.append(Wear(names[joint], _QUANTITIES[kind], change, severity, alarming, place))
        return entries

    def _read(self, sums: JointSums, joint: int, new_seconds: float) -> float:
        """Update a joint's present signature, let its sums fade, and return the lines' width."""
        own = self.signatures
        found = ripple.spectrum(sums.ripple[joint], sums.travel[joint])
        own.spectra[joint, 1], own.lines[joint], own.waves[joint], width = found
        agreement, power = sums.agreement[:, joint].tolist()
        if power:
            own.share[joint] = min(max(agreement / power, 0.0), 1.0)
        if (tones := self._tones.amplitudes(joint)) is not None:
            own.tones[joint, 1] = tones
        profile = binding.profile(sums.friction[joint], sums.passes[joint])
        np.copyto(own.profiles[joint, 1], profile, where=profile != 0.0)
        own.motion[joint, 1] = sums.sliding[1:, joint] / sums.sliding[0, joint]
        own.seconds[joint] += new_seconds
        self._seconds_read[joint] += new_seconds
        keep = math.exp(-min(new_seconds / _MEMORY, 0.5))
        for array in (
            sums.ripple[joint],
            sums.travel[joint],
            sums.sliding[:, joint],
            sums.agreement[:, joint],
        ):
            array *= keep
        self._seconds_in_sums[joint] = sums.sliding[0, joint]
        return width

    def _compare(self, model: Model, joint: int, width: float, new_seconds: float) -> None:
        own = self.signatures
        if not own.motion[joint, 0].any():
            if own.seconds[joint] >= _BASELINE_AFTER:
                for array in (own.motion, own.spectra, own.tones, own.profiles):
                    array[joint, 0] = array[joint, 1]
            return
        if not own.tones[joint, 0].any():
            own.tones[joint, 0] = own.tones[joint, 1]
        unit = model.regressor.nominal_error.item(joint)
        lines = [
            (order, size, ripple.around(own.spectra[joint, 0], order, width))
            for order, size in own.lines[joint].tolist()
            if size
        ]
        tone = vibration.new_tone(own.tones[joint, 1], own.tones[joint, 0])
        changes = own.changes[joint]
        changes[0, :3] = _most_grown(lines, unit)
        changes[1, :3] = _most_grown([tone] if tone else [], unit)
        changes[2, :3] = 0.0
        if hump := self._hump(joint):
            limit = _least_binding(model).item(joint)
            angle = own.centre[joint] + math.tau * (hump.turns - 0.5)
            changes[2, :3] = hump.friction, hump.friction / limit, angle
        if is_like_baseline(own.motion[joint, 1], own.motion[joint, 0], unit):
            votes = np.where(changes[:, 1] > 1.0, 1.0, -1.0) * min(new_seconds, 0.4 * _LASTING)
            changes[:, 3] = np.clip(changes[:, 3] + votes, 0.0, 2.0 * _LASTING)

    def _hump(self, joint: int) -> binding.Hump | None:
        baseline, now = self.signatures.profiles[joint]
        return binding.highest_hump(now, baseline)

    def _allow_for_binding(self, joint: int) -> None:
        """Where a joint is known to bind, its torque is that much in doubt, and so no contact."""
        self._doubt[joint] = 0.0
        if self.signatures.changes[joint, 2, 3] >= _LASTING and (hump := self._hump(joint)):
            self._doubt[joint, hump.bins] = hump.friction**2


def _least_binding(model: Model) -> Vector:
    unit = model.regressor.nominal_error
    return np.maximum(_BINDING * model.stiction.expected, _LEAST_BINDING * unit)


def _most_grown(lines: list[tuple[float, float, float]], unit: float) -> tuple[float, float, float]:
    """Take places, amplitudes and past amplitudes. Return the worst change, severity and place."""
    changes = [
        (size - past, Signatures.growth(size, past, unit), place) for place, size, past in lines
    ]
    return max(changes, key=lambda change: change[1], default=(0.0, 0.0, 0.0))
