"""Notice a base that moves, or has tipped, unknown to the learner.

A base's acceleration loads every link by its mass, whereas a touch loads one link. For each block
that the model does not explain, the marginal likelihood of such an acceleration is compared with
that of a force at each site of the arm, and with that of errors of the joints themselves. The log
odds against each of these rivals are summed as in a CUSUM test (Page 1954). As the pose changes, no
one site keeps up with a base. But each new contact may be at another site, so every rival then
starts from the best one so far, as in the Viterbi algorithm.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.likelihood import explain, force_effects
from dense_armor_ros.arm._learning.residuals import (
    CLEAR_ODDS,
    Observation,
    Residuals,
)
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model

_PROOF = 25.0  # the sum of log odds that the base needs against every rival
_MOST_ODDS = 3.0  # that one block can add or take away, since blocks are not independent
_MEMORY = 20.0  # s of motion over which the evidence, and the signs of a moving base, fade
_USUAL_AXES = np.array([1.0, 1.0, 0.3, 0.3, 0.3, 0.5])  # most bases drive and turn on a floor
_STILL_MOVES = 0.05  # the share of blocks that must show it, for the base to count as moving


class BaseWatch:
    """Keeps the evidence.

    Attributes:
        moving: Whether the base is taken to move.
    """

    def __init__(self) -> None:
        """Start with a base that stands."""
        self.moving = False
        self._evidence: Vector = np.zeros(1)
        self._share = 0.0
        self._was_touched = False
        self._last_residual: Vector | float = 0.0

    def take(self, model: Model, sites: Sites, block: Block) -> None:
        """Take a block, and the trusted model."""
        fading = block.duration * block.motion.moving / _MEMORY
        if block.touched and not self._was_touched:
            self._evidence = self._evidence.min(keepdims=True)
        self._was_touched = block.touched
        shows = False
        if block.touched or self.moving or self._evidence.min() > 0.0:
            observation = Observation.of(model, block)
            residual = observation.residual(model)
            noise = observation.noise - block.doubt
            # On a standing arm, the same residual again is no more evidence.
            change = np.square(residual - self._last_residual) / noise
            if block.motion.moving or change.sum() > len(change) + 2.0 * CLEAR_ODDS:
                self._last_residual = residual
                base, rivals = _log_odds(model, sites, observation._replace(noise=noise))
                odds = np.clip(base - rivals, -_MOST_ODDS, _MOST_ODDS)
                if max(base, rivals.max()) > 0.5 * CLEAR_ODDS:
                    self._evidence = np.clip(self._evidence + odds, 0.0, _PROOF)
                shows = base > max(CLEAR_ODDS, rivals.max() - _MOST_ODDS)
                fading = block.duration / _MEMORY
        self._share += fading * (shows - self._share)
        if self.moving:
            self.moving = bool(self._share > _STILL_MOVES)
            self._evidence = 0.0 * self._evidence
        elif self._evidence.min() == _PROOF:
            self.moving = True
            self._share = 3.0 * _STILL_MOVES
        else:
            self._evidence = np.maximum(self._evidence - fading * _MOST_ODDS, 0.0)


def _log_odds(model: Model, sites: Sites, observation: Observation) -> tuple[float, Vector]:
    """Return the log odds over noise for an acceleration of the base, and for each rival."""
    values, whiten, _ = Residuals.of(model, [observation])
    robot = model.regressor.robot
    position = observation.block.motion.position
    still = np.zeros(robot.size)
    per_acceleration = robot.dynamics_on(robot.fixed_base, position, still, still)[2]
    base = explain(values, whiten @ (per_acceleration * _USUAL_AXES))
    forces = explain(values, whiten @ force_effects(sites, position))
    joints = explain(values, whiten * model.regressor.nominal_error)
    return float(base.log_odds), np.append(forces.log_odds, joints.log_odds)
