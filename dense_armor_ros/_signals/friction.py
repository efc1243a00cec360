"""Friction and stiction, for the learner, contact detection, `check`, `report` and `export`.

A joint at velocity v, under the URDF's torque t, has the friction

    viscous v + (coulomb + load_friction |t|) tanh(v / SHARP_SPEED)
        + coulomb_soft tanh(v / SOFT_SPEED)
        + hysteresis h(GEAR_HYSTERESIS) + presliding h(PRESLIDING)

where h(w) is the joint's travel over w, held between -1 and 1 (a simple form of Dahl's model). A
joint that stands can hold any torque within its friction. That is its stiction.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector

# These five are part of the checkpoint's format.
SHARP_SPEED = 0.03  # rad/s or m/s over which most of Coulomb friction sets in
SOFT_SPEED = 0.25  # rad/s or m/s over which the rest does, as a lubricated gear shows
GEAR_HYSTERESIS = 0.005  # rad or m of travel over which a gear's friction changes its sign
PRESLIDING = 0.00005  # rad or m over which that of a seal or a bearing does
RELAXING_TIME = 0.3  # s over which the gear of a joint that has stopped takes over its load

BREAKAWAY_SPEED = PRESLIDING / 0.01  # rad/s or m/s at which presliding is over in 10 ms

_PER_SPEED = 1.0 / np.array([SHARP_SPEED, BREAKAWAY_SPEED])
_STICTION_STDDEV = 0.5  # of the friction, so that its two limits are four deviations apart
_WIDEST = 3.6  # standard deviations: before any data, 9% of the effort limit, as no gearbox has
_BREAKAWAY = 1.5  # times the sliding friction, that a joint can hold before it starts (Stribeck)
_SLOW_SPEED = 0.1  # rad/s or m/s below which a joint may still be breaking away


def steady_hysteresis(velocity: Vector) -> Vector:
    """Return h for the gears and for presliding, as rows, for joints that slide steadily."""
    return np.tanh(np.multiply.outer(_PER_SPEED, velocity))


def sliding_signals(velocity: Vector) -> dict[str, Vector]:
    """Return the signals that friction depends on, for joints that slide steadily."""
    direction, presliding = steady_hysteresis(velocity)
    return {
        "velocity": velocity,
        "speed": abs(velocity),
        "direction": direction,
        "soft_direction": np.tanh(velocity / SOFT_SPEED),
        "gear_travel": direction,
        "presliding_travel": presliding,
    }


def forward_signals(speed: Vector | float) -> dict[str, Vector | float]:
    """Return the same for joints that slide forward with all of their Coulomb friction."""
    broken_away = dict.fromkeys(("direction", "gear_travel", "presliding_travel"), 1.0)
    return {**sliding_signals(np.asarray(speed)), **broken_away}


def sticking(velocity: Vector) -> Vector:
    """Return how far each joint sticks: 1 at rest, and falling to 0 as it slides."""
    return SHARP_SPEED / (SHARP_SPEED + abs(velocity))


def slowness(velocity: Vector) -> Vector:
    """Return 1 for a joint that is still breaking away, and less for a faster one."""
    return 1.0 / (1.0 + (velocity / _SLOW_SPEED) ** 2)


class Stiction(NamedTuple):
    """The torque that each standing joint can hold by friction.

    Attributes:
        expected: As learned.
        limit, widest: That plus one standard deviation, and plus several.
    """

    expected: Vector
    limit: Vector
    widest: Vector

    @classmethod
    def of(cls, friction: Vector, stddev: Vector) -> Stiction:
        """Make it from an estimate of the friction."""
        return cls(friction, friction + stddev, friction + _WIDEST * stddev)

    def variance(self, velocity: Vector, share: float = _STICTION_STDDEV) -> Vector:
        """Return the variance that stiction adds to each joint's torque."""
        return (share * self.expected * sticking(velocity)) ** 2

    def band(self, velocity: Vector, travel: Vector, predicted: Vector) -> tuple[Vector, Vector]:
        """Return the least and the most by which friction can differ from the predicted one.

        A slow joint may have all of its breakaway friction in the way that it moves. In the other
        way it has less, the faster it goes. Friction that is not learned yet may act against the
        gear's last `travel`, which is from -1 to 1.
        """
        breakaway = _BREAKAWAY * self.expected
        along = slowness(velocity)
        against = sticking(velocity)
        below = np.where(velocity < 0.0, along, against) * np.minimum(-breakaway - predicted, 0.0)
        above = np.where(velocity > 0.0, along, against) * np.maximum(breakaway - predicted, 0.0)
        unlearned = 2.0 * (self.limit - self.expected) * along * travel
        return below + np.minimum(unlearned, 0.0), above + np.maximum(unlearned, 0.0)
