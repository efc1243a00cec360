"""What a joint's angle adds to a prediction: its ripple, and doubt where it binds. Compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Motion, Prediction

_TURN = 2.0 * np.pi


class ByAngle:
    """A frozen part of the joints' signatures. Angles are counted as in `joint_sums.py`."""

    def __init__(self, centre: Vector, waves: Vector, share: Vector, doubt: Vector) -> None:
        """Take `Signatures.centre`, `.waves` and `.share`, and a variance by joint and angle."""
        self._centre = centre.copy()
        self._waves = waves.copy()
        self._share = share.copy()
        self._doubt = doubt.copy()
        self._motion: Motion | None = None
        self._ripple = centre
        self._binds = bool(doubt.any())
        self._is_empty = not (self._binds or (share.any() and waves.any()))

    def ripple(self, motion: Motion) -> Vector:
        """Return each joint's whole ripple. It changes over with the direction of the gear."""
        if motion is self._motion:  # its prediction has already needed it
            return self._ripple
        position = motion.typed_position
        hysteresis = motion.typed_hysteresis
        self._motion = motion
        self._ripple = result = ripple = np.zeros(len(position))
        for j in range(len(position)):
            angle = _TURN * self._turns(j, position[j])
            forward = 0.5 + 0.5 * hysteresis[0, j]
            for line in range(self._waves.shape[1]):
                if self._waves[j, line, 0]:
                    phase = self._waves[j, line, 0] * angle
                    cosine = (
                        forward * self._waves[j, line, 1] + (1 - forward) * self._waves[j, line, 2]
                    )
                    sine = (
                        forward * self._waves[j, line, 3] + (1 - forward) * self._waves[j, line, 4]
                    )
                    ripple[j] += cosine * math.cos(phase) + sine * math.sin(phase)
        return result

    def added_to(self, sample: Prediction) -> Prediction:
        """Return a prediction with the share of the ripple that has proved right, and the doubt."""
        if self._is_empty:
            return sample
        motion = sample.motion
        position = motion.typed_position
        torque = typed_torque = self.ripple(motion).copy()
        before = sample.torque
        for j in range(len(position)):
            typed_torque[j] = before[j] + self._share[j] * typed_torque[j]
        doubt = sample.doubt
        if self._binds:
            bins = self._doubt.shape[1]
            binding = typed_binding = np.empty(len(position))
            for j in range(len(position)):
                place = int(bins * self._turns(j, position[j]))
                typed_binding[j] = self._doubt[j, min(place, bins - 1)]
            doubt = doubt + binding
        return Prediction(
            torque, sample.urdf, motion, sample.rows, sample.inertia, doubt, sample.gain
        )

    def residual_with_ripple(self, sample: Prediction, target: Vector, ripple: Vector) -> Vector:
        """Return the effort less all of such a prediction but its ripple."""
        urdf = sample.urdf
        torque = sample.torque
        result = residual = np.empty(len(target))
        for j in range(len(target)):
            residual[j] = target[j] + urdf[j] - torque[j] + self._share[j] * ripple[j]
        return result

    def _turns(self, j: int, position: float) -> float:
        turns = (position - self._centre[j]) / _TURN + 0.5
        return turns - math.floor(turns)
