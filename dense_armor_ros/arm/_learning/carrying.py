"""Prove a weight by carrying it.

In one place, a weight and a steady vertical force give the same torques. But a table can only push,
a peg's friction and a guiding hand act along the motion, and all of them end when the tool leaves.
So a residual is a change of the load only if one weight explains it along a stretch of the tool's
path, better than any other cause does. How long that stretch must be depends on the change:

    to the empty tool, or to a part that is missing     half a carrying distance, in any direction
    to any heavier load, if a change is expected        a whole one, in any direction
    to any other heavier load                           the same across gravity, or thrice along it
    to any other lighter load                           the same across gravity, and half along it
"""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.likelihood import explain, force_effects
from dense_armor_ros.arm._forces.onset import HISTORY, came_at_once
from dense_armor_ros.arm._forces.payload import can_be_carried, light_load
from dense_armor_ros.arm._learning.residuals import (
    CLEAR_ODDS,
    LARGEST_MISFIT,
    Observation,
    Residuals,
)
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.terms import LOAD_SHAPE

_CARRYING_DISTANCE = 0.07  # of the arm's reach: 8 cm for a Panda, which is more than a peg's hole
_POINTS_PER_DISTANCE = 6
_MOST_POINTS = 24
_FEWEST_POINTS = 3  # since a hand is not steady for so long
_MOST_TESTED = 5  # points of a stretch, evenly spread
_ODDS_OVER_OTHERS = 2.0  # natural logarithm of the odds that a weight needs over any other cause


class Carried(enum.Enum):
    """How the tool must have moved; see the table above."""

    BRIEFLY, ANYWHERE, ACROSS, ACROSS_AND_ALONG = range(4)


class Path(NamedTuple):
    """The tool's recent path.

    Attributes:
        points: Observations some way apart, the newest last.
        masses: For the latest blocks, the mass that would explain the residual, and its variance.
        advanced: Whether the latest block has come to a new point.
    """

    points: tuple[Observation, ...] = ()
    masses: tuple[tuple[float, float], ...] = ()
    advanced: bool = False

    def extended(self, model: Model, observation: Observation) -> Path:
        """Take the next block."""
        per_kg = observation.block.rows[:, model.regressor.blocks["load"].start]
        weighted = per_kg / observation.noise
        variance = 1.0 / (per_kg.dot(weighted) + 1e-12)
        residual = observation.residual(model)
        mass = variance * weighted.dot(residual)
        of_mass = mass**2 / variance
        rest = residual.dot(residual / observation.noise) - of_mass
        is_force = rest > max(of_mass, LARGEST_MISFIT * len(residual))
        masses = () if is_force else self.masses[1 - HISTORY :]  # which shows no weight's onset
        masses = (*masses, (mass, variance))
        *earlier, last = self.points or (observation,)
        spacing = _CARRYING_DISTANCE * model.regressor.robot.reach / _POINTS_PER_DISTANCE
        if math.dist(last.tip, observation.tip) >= spacing:
            return Path((*self.points[1 - _MOST_POINTS :], observation), masses, True)
        # The load may change while the tool stays in one place, so a point is its latest block.
        return Path((*earlier, observation._replace(tip=last.tip)), masses, False)

    @property
    def shows_weight(self) -> bool:
        """Whether the latest block's residual may be a weight, and not mere noise."""
        mass, variance = self.masses[-1]
        return mass**2 > CLEAR_ODDS * variance

    @property
    def came_at_once(self) -> bool:
        """Whether that weight has come as a load does, and not as a force that builds up."""
        return came_at_once(*np.transpose(self.masses))

    def weight(self, model: Model, carried: Carried) -> Weight | None:
        """Fit a weight to the latest stretch over which the tool has moved so, if it has."""
        robot = model.regressor.robot
        offsets = np.array([point.tip for point in self.points]) - self.points[-1].tip
        offsets /= _CARRYING_DISTANCE * robot.reach
        up = (self.points[-1].block.motion.base or robot.fixed_base).acceleration[:3]
        along = abs(offsets.dot(up)) / (math.hypot(*up) or 1.0)
        distance = np.linalg.norm(offsets, axis=1)
        across = np.sqrt(abs(distance**2 - along**2))
        if carried is Carried.ACROSS_AND_ALONG:  # at any two points of the stretch
            across, along = np.maximum.accumulate([across[::-1], along[::-1]], axis=1)[:, ::-1]
            distance = np.minimum(across, 2.0 * along if any(robot.gravity) else across)
        elif carried is Carried.ACROSS:
            distance = np.hypot(across, along / 3.0)
        elif carried is Carried.BRIEFLY:
            distance *= 2.0
        starts = np.flatnonzero(distance[: 1 - _FEWEST_POINTS] >= 1.0)
        if not len(starts):
            return None
        chosen = np.linspace(starts[-1], len(self.points) - 1, _MOST_TESTED).round().astype(int)
        return Weight.of(model, [self.points[index] for index in dict.fromkeys(chosen.tolist())])


class Weight(NamedTuple):
    """The change of the load that best explains some observations.

    Attributes:
        clear: Whether it is clearly likelier than noise.
        fits: Whether it leaves only noise, and an arm could hold it.
    """

    change: Vector
    log_odds: float
    clear: bool
    fits: bool
    observations: Sequence[Observation]
    residuals: Residuals

    @classmethod
    def of(cls, model: Model, observations: Sequence[Observation]) -> Weight:
        """Fit the change."""
        robot = model.regressor.robot
        residuals = Residuals.of(model, observations)
        fit = explain(residuals.values, residuals.effects(model, "load") * LOAD_SHAPE)
        change = fit.coefficients * LOAD_SHAPE
        after = model.load + change
        without_tool = -robot.masses[robot.tip_link] - light_load(robot)
        fits = (
            fit.misfit < LARGEST_MISFIT and after[0] > without_tool and can_be_carried(robot, after)
        )
        odds = float(fit.log_odds)
        return cls(change, odds, odds >= CLEAR_ODDS, bool(fits), observations, residuals)

    def beats_other_causes(self, model: Model, sites: Sites) -> bool:
        """Compare with a steady force on any link, a weight that grows, and drifted sensors."""
        values, whiten, _ = self.residuals
        positions = (each.block.motion.position for each in self.observations)
        forces = np.concatenate([force_effects(sites, position) for position in positions], axis=1)
        odds = explain(values, whiten @ forces).log_odds
        any_force = np.logaddexp.reduce(odds) - np.log(len(odds))

        of_load = self.residuals.rows[:, model.regressor.blocks["load"]] * LOAD_SHAPE
        progress = np.linspace(-0.5, 0.5, len(self.observations)).repeat(model.regressor.robot.size)
        growing = explain(values, whiten @ np.c_[of_load, progress * of_load[:, 0]]).log_odds
        offsets = self.residuals.effects(model, "offset") * model.regressor.offset_scale
        rival = max(any_force, explain(values, offsets).log_odds, growing - 2.0 * CLEAR_ODDS)
        return bool(self.log_odds > rival + _ODDS_OVER_OTHERS)

    def odds_of_whole_stretch(self, model: Model) -> float:
        """Return the log odds that the weight was there from the first point on, and not later."""
        values, whiten, rows = self.residuals
        of_load = rows[:, model.regressor.blocks["load"]] * LOAD_SHAPE
        point = np.arange(len(self.observations)).repeat(model.regressor.robot.size)
        later = point >= np.arange(1, len(self.observations))[:, None]
        return self.log_odds - explain(values, whiten @ (later[..., None] * of_load)).log_odds.max()
