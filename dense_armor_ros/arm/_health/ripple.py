"""Order tracking: the spectrum of a joint's residual over its angle, and the lines in it.

For residuals r at the angles q, each weighted by its travel w, the wave of k cycles a turn is

    c(k) = 2 Σ w r exp(-i k q) / Σ w

This needs no even sampling, and holds beyond the Nyquist frequency. Each direction of motion has a
wave of its own, and the amplitude is their root mean square.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._health.joint_sums import ANGLE_BINS, CORNER_ORDER

HIGHEST_ORDER = 1000
MOST_LINES = 4
_LOWEST_ORDER = 2.0 * CORNER_ORDER
_POINTS_PER_ORDER = 2
_ORDERS = np.arange(HIGHEST_ORDER * _POINTS_PER_ORDER) / _POINTS_PER_ORDER
_CHUNK = 200  # points of the spectrum that share a rough floor
_CLEAR = 4.5  # times the floor on either side; the peaks of white noise reach 2.3
_LEAKAGE = 2.5  # times what stronger lines leak into its place, that a line must be
_LEAST_FLANK = 30.0  # orders over which a floor is taken
_CANDIDATES = 7


class Spectrum(NamedTuple):
    """One joint's ripple.

    Attributes:
        amplitudes: In Nm, the largest within each whole number of cycles a turn.
        lines: Rows of order and amplitude, the strongest first, and zeros after the last.
        waves: For each line: an order, and the factors on its cosine and its sine by direction.
        width: The orders that the joint's travel can tell apart.
    """

    amplitudes: Vector
    lines: Vector
    waves: Vector
    width: float


def spectrum(sums: Vector, travel: Vector) -> Spectrum:
    """Take one joint's `JointSums.ripple` and `.travel`."""
    waves, amplitudes = _waves(2.0 * sums, travel)
    coarse = travel.sum(axis=0).reshape(128, -1).sum(axis=1)
    width = len(coarse) * coarse.dot(coarse) / (coarse.sum() ** 2 + 1e-24)

    peaks = _clear_peaks(amplitudes, travel, width)
    lines = np.zeros((MOST_LINES, 2))
    found = np.zeros((MOST_LINES, 5))
    for row, peak in enumerate(peaks):
        below, at, above = amplitudes[peak - 1 : peak + 2]
        shift = 0.5 * (below - above) / (below - 2.0 * at + above - 1e-24)
        lines[row] = (peak + np.clip(shift, -1.0, 1.0)) / _POINTS_PER_ORDER, at
        # The sums are at the middle of each bin.
        wave = waves[:, peak] * np.exp(-1j * np.pi * _ORDERS[peak] / ANGLE_BINS)
        found[row] = _ORDERS[peak], *wave.real, *-wave.imag
    return Spectrum(amplitudes.reshape(HIGHEST_ORDER, -1).max(axis=1), lines, found, width)


def around(amplitudes: Vector, order: float, width: float) -> float:
    """Return the largest of `Spectrum.amplitudes` that may belong to a line."""
    return float(amplitudes[max(int(order - width) - 1, 0) : int(order + width) + 2].max())


def _waves(sums: Vector, travel: Vector) -> tuple[NDArray[np.complex128], Vector]:
    """Return each direction's transform per unit of travel, and their root mean square."""
    totals = travel.sum(axis=1, keepdims=True) + 1e-12
    waves = np.fft.rfft(sums, _POINTS_PER_ORDER * ANGLE_BINS)[:, : len(_ORDERS)] / totals
    shares = (totals / totals.sum()).ravel()
    return waves, np.sqrt(shares.dot(waves.real**2 + waves.imag**2))


def _clear_peaks(amplitudes: Vector, travel: Vector, width: float) -> list[int]:
    """Return the peaks that stand clear of the noise and of each other, the strongest first."""
    near = max(round(1.5 * width * _POINTS_PER_ORDER), 2)
    flank = round(max(5.0 * width, _LEAST_FLANK) * _POINTS_PER_ORDER)
    rough_floor = np.sort(amplitudes.reshape(-1, _CHUNK))[:, _CHUNK // 3].repeat(_CHUNK)
    salience = amplitudes / (rough_floor + 1e-24) * (_ORDERS >= _LOWEST_ORDER)
    salience[:-1] *= amplitudes[:-1] >= amplitudes[1:]
    salience[1:] *= amplitudes[1:] >= amplitudes[:-1]
    salience[-near - flank // 4 :] = 0.0
    candidates: list[int] = []
    while len(candidates) < _CANDIDATES and salience[peak := int(salience.argmax())] > _CLEAR:
        candidates.append(peak)
        salience[max(peak - near, 0) : peak + near] = 0.0
    if not candidates:
        return []
    _, leakage = _waves(travel, travel)
    peaks: list[int] = []
    for peak in sorted(candidates, key=lambda each: -amplitudes[each]):
        left = amplitudes[max(peak - near - flank, 0) : max(peak - near, 0)]
        right = amplitudes[peak + near : peak + near + flank]
        if len(left) < near:
            continue
        floor = max(np.partition(side, len(side) // 2)[len(side) // 2] for side in (left, right))
        leaked = sum(amplitudes[other] * leakage[abs(peak - other)] for other in peaks)
        if amplitudes[peak] > max(_CLEAR * floor, _LEAKAGE * leaked):
            peaks.append(peak)
    return peaks[:MOST_LINES]
