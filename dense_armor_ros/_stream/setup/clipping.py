"""Name the joints whose driver reports small torques as zero, clips large ones, or sticks."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from dense_armor_ros._common.findings import Finding, among
from dense_armor_ros._stream.setup.diagnosis import LEAST_MOTION
from dense_armor_ros._stream.setup.windows import Flags
from dense_armor_ros.arm._internal import Estimator

_LEAST_SHARE = 0.05  # of the samples that are zero
_FEWEST_SAMPLES = 20  # that are not, for the smallest of them to show the band
_LEAST_WIDTH = 3.0  # nominal errors: a narrower band is no worse than rounding


def dead_joints(estimator: Estimator) -> Flags:
    """Tell which joints are often zero within a band that matters, or always zero."""
    band = estimator.efforts
    wide = band.dead_band > _LEAST_WIDTH * estimator.robot.nominal_error
    return wide & (band.zeros > _LEAST_SHARE * band.samples)


def dead_band_findings(estimator: Estimator, names: Sequence[str]) -> Iterator[Finding]:
    """Yield a finding if the width of some joint's band is known."""
    band = estimator.efforts
    dead = dead_joints(estimator)
    known = (
        dead
        & (band.samples - band.zeros > _FEWEST_SAMPLES)
        & (estimator.model.seconds_moved > LEAST_MOTION)
    )
    if known.any():
        yield Finding(
            "dead_band",
            f"effort has a dead band on {among(list(itertools.compress(names, dead)), names)}, and "
            f"reads zero below {np.min(band.dead_band[known]):.2g} Nm. Smaller torques are neither "
            "learned nor felt: have the driver report them",
        )


def saturation_findings(estimator: Estimator, names: Sequence[str]) -> Iterator[Finding]:
    """Yield a finding for each joint whose effort is known to be clipped."""
    for name, level in zip(names, estimator.efforts.clipped_at, strict=False):
        if level:
            yield Finding(
                "saturation",
                f"effort of {name} saturates at {level:.3g} Nm. Greater torques are neither "
                "learned nor felt: raise the limit of its driver or sensor, or lighten the work",
            )


def stuck_findings(estimator: Estimator, names: Sequence[str]) -> Iterator[Finding]:
    """Yield a finding if some joint's effort has stuck."""
    if stuck := list(itertools.compress(names, estimator.efforts.stuck_at)):
        yield Finding(
            "stuck",
            f"effort has stuck at one reading on {among(stuck, names)}, while the arm moved. Such "
            "readings are neither learned nor felt: check the driver, and the sensor's wiring",
        )
