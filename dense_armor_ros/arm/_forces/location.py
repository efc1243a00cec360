"""Find the link that a contact is on.

At each site the whitened residual is r = E f + noise, with a wrench f ~ N(0, s² I). Integrating f
out gives the marginal likelihood, in which a site with more freedom pays for that (MacKay 1992):

    log odds = (r' E (E'E + I / s²)⁻¹ E' r - log det(I + s² E'E)) / 2

The size s is that of the force which the residual stands for, so any force has the same odds.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.terms import LOAD_SIZE
from dense_armor_ros._robot.sites import Sites

_PER_WRENCH = np.repeat([-1.0, -LOAD_SIZE], 3)  # a moment is a force on a short lever
_ERROR = 0.04  # of a joint's residual: what even the true site leaves unexplained
_RINGING = 0.3  # the same just after an impact, while the arm vibrates
_RINGING_TIME = 0.15  # s over which that dies down
_TOOL_ODDS = 3.0  # natural logarithm of how much likelier the tool is touched than another site


class Touch(NamedTuple):
    """The link that is touched, and in its own frame the force on it in N, and where that acts."""

    link: str
    force: Vector
    point: Vector

    @property
    def wrench(self) -> Vector:
        """The force, and its moment about the link's origin."""
        return np.concatenate((self.force, np.cross(self.point, self.force)))


def site_odds(
    jacobians: Vector, residual: Vector, variance: Vector, seconds: float
) -> tuple[Vector, Vector]:
    """Return the log odds of each site beside the best one, and the likeliest wrench there.

    The contact has lasted for so many `seconds`.
    """
    error = _ERROR + _RINGING * math.exp(-seconds / _RINGING_TIME)
    weight = (variance + (error * residual) ** 2) ** -0.5
    values = weight * residual
    effects = jacobians * (_PER_WRENCH * weight[:, None])
    grams = effects.swapaxes(1, 2) @ effects
    size = (values.dot(values) + 1e-9) / (grams.trace(0, 1, 2) + 1e-9)
    widened = np.eye(6) + size[:, None, None] * grams
    pulls = values @ effects
    wrenches = size[:, None] * np.linalg.solve(widened, pulls[..., None])[..., 0]
    odds = 0.5 * ((pulls * wrenches).sum(axis=1) - np.linalg.slogdet(widened)[1])
    return odds - odds.max(), wrenches


def locate(
    sites: Sites, position: Vector, residual: Vector, variance: Vector, earlier: Vector | float
) -> Touch:
    """Return the likeliest place of a contact, given the odds from its earlier blocks."""
    jacobians = sites.jacobians(position)
    odds, _ = site_odds(jacobians, residual, variance, 0.0)
    odds[sites.tool] += _TOOL_ODDS
    site = int(np.argmax(earlier + odds))
    _, (wrench,) = site_odds(jacobians[[site]], residual, variance, math.inf)
    return Touch(sites.links[site], sites.in_link(site, wrench[:3]), sites.point(site))
