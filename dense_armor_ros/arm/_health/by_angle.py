"""What a joint's angle adds to a prediction: its ripple, and doubt where it binds. Compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros.arm._health.joint_sums import JointSums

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
        self._ripple, self._residual = np.zeros((2, len(centre)))
        self._binds = bool(doubt.any())
        self._is_empty = not (self._binds or (share.any() and waves.any()))

    def add_to(self, sample: Prediction) -> None:
        """Give a new prediction the share of the ripple that has proved right, and the doubt."""
        if self._is_empty:
            return
        position = sample.motion.typed_position
        self._find_ripple(sample.motion)
        for j in range(len(position)):
            sample.typed_torque[j] += self._share[j] * self._ripple[j]
        if self._binds:
            bins = self._doubt.shape[1]
            binding = typed_binding = np.empty(len(position))
            for j in range(len(position)):
                place = int(bins * self._turns(j, position[j]))
                typed_binding[j] = self._doubt[j, min(place, bins - 1)]
            sample.doubt = sample.doubt + binding

    def add_residual(
        self, sample: Prediction, target: Vector, step: float, touched: bool, sums: JointSums
    ) -> None:
        """Add to the sums the effort less all of such a prediction but its ripple."""
        self._find_ripple(sample.motion)
        for j in range(len(target)):
            error = target[j] + sample.typed_urdf[j] - sample.typed_torque[j]
            self._residual[j] = error + self._share[j] * self._ripple[j]
        sums.add(sample.motion, sample.typed_urdf, self._residual, self._ripple, step, touched)

    def _find_ripple(self, motion: Motion) -> None:
        """Work out each joint's whole ripple. It changes over with the direction of the gear."""
        if motion is self._motion:  # its prediction has already needed it
            return
        position = motion.typed_position
        hysteresis = motion.typed_hysteresis
        self._motion = motion
        ripple = self._ripple
        ripple[:] = 0.0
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

    def _turns(self, j: int, position: float) -> float:
        turns = (position - self._centre[j]) / _TURN + 0.5
        return turns - math.floor(turns)
