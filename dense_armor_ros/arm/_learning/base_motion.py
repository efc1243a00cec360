"""How a base that nobody measures is taken to move, from one block to the next.

On each of its six axes the acceleration is a = s + w. The drive's part s is smooth,

    s'' + √2 ω s' + ω² s = white noise,

and the vibration w is new in each block. Without w, a hand that leads the elbow smoothly would fit
this better than it fits a force. The state holds a, s and s', each for all axes.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import expm

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._learning import priors
from dense_armor_ros.arm._model.blocks import BLOCK

AXES = np.array([1.0, 1.0, 0.3, 0.3, 0.3, 0.5])
"""How much each axis moves: most bases drive and turn on a floor."""


def _process() -> tuple[Vector, Vector]:
    """Return one axis's transition matrix, and the covariance of its state."""
    rate = 1.0 / priors.BASE_TIME
    of_drive = expm(BLOCK * np.array([[0.0, 1.0], [-(rate**2), -(2**0.5) * rate]]))
    from_drive = np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    spread = priors.BASE_ACCELERATION * from_drive * [1.0, rate]
    covariance = spread @ spread.T + np.diag([priors.BASE_VIBRATION**2, 0.0, 0.0])
    return from_drive @ of_drive @ np.eye(3)[1:], covariance


TRANSITION, COVARIANCE = (np.kron(each, np.eye(len(AXES))) for each in _process())
PROCESS_NOISE = COVARIANCE - TRANSITION @ COVARIANCE @ TRANSITION.T
SIZE = len(COVARIANCE)
