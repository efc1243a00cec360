"""How much of an error the arm's own motion can explain, so that it is no contact."""

from __future__ import annotations

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._features import Features
from dense_armor_ros.arm._kinematics import FAST, QUIET, SLOW, Kinematics
from dense_armor_ros.arm._spread import Spread

# Standard deviations, as shares of:
_INERTIAL = 0.085  # the inertial torque
_LAG = 0.4  # its change over the last 0.1 s, which is large in an abrupt stop
_STICTION = 0.2  # the Coulomb friction, which is unsure in a reversal and at rest

_FRICTION_KNOWN = 1.0  # s of motion
_SELF_DRIVEN = 0.25  # share of the error that a start must explain
_SETTING_OFF = 0.06  # rad/s or m/s from which a standing arm errs like a moving one


def allowance(
    error: Vector, motion: Kinematics, features: Features, estimator: Estimator, spread: Spread
) -> Vector:
    """Return the variance to add to the spread for this sample, in squared nominal errors."""
    unit = features.unit
    inertia = features.inertia / unit
    variance = estimator.uncertainty() + (_INERTIAL * motion.acceleration @ inertia) ** 2
    if spread.seconds > _FRICTION_KNOWN:
        variance += (_STICTION * features.coulomb(estimator.parameters) / unit) ** 2
    if not spread.still:
        return variance + (_LAG * motion.alternatives[SLOW] @ inertia) ** 2

    # An arm that sets off accelerates along its torque, whereas one that is pushed gives way.
    lag = (motion.alternatives[QUIET] - motion.alternatives[FAST]) @ inertia
    if (lag * unit**2) @ error > _SELF_DRIVEN * (error * unit**2) @ error:
        return variance + error**2
    speed = motion.velocity @ motion.velocity / _SETTING_OFF**2
    return variance + min(speed, 1.0) ** 2 * spread.moving[1]
