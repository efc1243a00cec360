"""Find a tone of a fixed frequency in a joint's residual.

Each second of free motion gives a spectrum. A gear's ripple is a tone too, but its frequency
follows the speed. So the logarithms of those spectra are averaged apart for the seconds in which
the joint is slow and for those in which it is fast, and only what both have counts.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._health.joint_sums import TIME_BINS, JointSums

FREQUENCIES = TIME_BINS // 2  # whole Hz, from 0
_WINDOW = 4.0 * np.hanning(TIME_BINS)  # so that a sine gives its amplitude
_LOWEST = 5  # Hz
_USABLE = 0.45  # of the sample rate
_MEMORY = 10.0  # s of each kind
_FEWEST = 4.0  # s of each kind
_CLEAR = 3.0  # times the floor on either side
_FLANK = slice(2, 6)  # Hz from a tone, where its floor is taken


class Tones:
    """Keeps the mean spectra."""

    def __init__(self, joints: int) -> None:
        """Start with none."""
        self._logarithms = np.zeros((2, joints, FREQUENCIES))
        self._seconds = np.zeros((2, joints))
        self._usual_speed = np.zeros(joints)
        self._highest = 0

    def take(self, sums: JointSums) -> None:
        """Take a whole second."""
        amplitudes = abs(np.fft.rfft(sums.by_time * _WINDOW))[:, :FREQUENCIES]
        self._highest = int(_USABLE * sums.samples)
        speed = sums.speed_in_second
        self._usual_speed += (speed - self._usual_speed) / min(self._seconds.sum(0).max() + 1, 30)
        own = (speed > self._usual_speed).astype(int), np.arange(len(speed))
        self._seconds[own] += 1.0
        gain = 1.0 / np.minimum(self._seconds[own], _MEMORY)[:, None]
        self._logarithms[own] += gain * (np.log(amplitudes + 1e-9) - self._logarithms[own])

    def amplitudes(self, joint: int) -> Vector | None:
        """Return a joint's spectrum in Nm, with zeros beyond the sample rate, if it is known."""
        if self._seconds[:, joint].min() < _FEWEST:
            return None
        return np.exp(self._logarithms[:, joint].min(axis=0)) * (
            np.arange(FREQUENCIES) < self._highest
        )


def new_tone(amplitudes: Vector, baseline: Vector) -> tuple[float, float, float] | None:
    """Return the frequency and the amplitude of the clear tone that has grown most, and its past.

    A resonance moves with the load, so its past is the baseline's largest within a quarter of it.
    """
    highest = min(np.count_nonzero(amplitudes), np.count_nonzero(baseline)) - _FLANK.start - 1
    if highest <= _LOWEST:
        return None
    peak = _LOWEST + int((amplitudes - baseline)[_LOWEST:highest].argmax())
    flanks = amplitudes[peak::-1][_FLANK], amplitudes[peak:][_FLANK]
    if amplitudes[peak] < _CLEAR * max(side.mean() for side in flanks):
        return None
    near = amplitudes[peak - 1 : peak + 2] ** 2
    frequency = peak + (near[2] - near[0]) / near.sum()
    past = baseline[int(0.75 * peak) : int(1.25 * peak) + 2].max()
    return float(frequency), amplitudes.item(peak), float(past)
