"""Follow the torque that a standing joint holds by stiction. This module is compiled.

That torque is a low-pass of the residual, kept within the joint's friction. A standing arm's servo
lets it drift slowly, as far as the widest friction that the joint may have.
"""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._signals.friction import Stiction

_SERVO_DRIFT_TIME = 2.0  # s that a servo takes at the least to drift through the widest stiction
_FOLLOW_FREE = 0.2  # s: the time constant of the low-pass
_FOLLOW_TOUCHED = 4.0  # s, the same during a contact, which must not fade while it lasts


def less_stiction(
    residual: Vector, held: Vector, stiction: Stiction, step: float, touched: bool, fade: float
) -> Vector:
    """Update `held` in place, and return the residual less that, wherever this makes it smaller.

    `fade` multiplies what is held. It is 1 at rest, and 0 once the arm moves.
    """
    keep = math.exp(-step / (_FOLLOW_TOUCHED if touched else _FOLLOW_FREE))
    growth = 0.0 if touched else step / _SERVO_DRIFT_TIME
    limit = stiction.limit
    widest = stiction.widest
    result = rest = np.empty(len(residual))
    for j in range(len(residual)):
        own = residual[j]
        before = held[j]
        most = max(limit[j], abs(before), min(abs(before) + growth * widest[j], widest[j]))
        held[j] = fade * min(max(own + keep * (before - own), -most), most)
        rest[j] = own - held[j] if abs(own - held[j]) < abs(own) else own
    return result
