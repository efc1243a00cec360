"""The one history of models. Whatever goes back to an earlier model does so here.

The *latest* model learns from every block that is not flagged, so it may take in a force that is
too weak to be flagged. The *trusted* model takes over what was learned only once a later wide move
has confirmed it, since a force from the surroundings does not follow the arm through such a move.

This is cross-validation. The latest model at the start of a move is the *candidate*. Over the move,
both models are scored by their mean squared whitened residual, with each block weighted by the new
distance that it covers. So work in one small region has no say, however long it lasts.

    the candidate is clearly worse                       the latest model goes back to the trusted
    it is no worse, even than the trusted plus a force   it becomes the trusted model
    otherwise                                            both stay

A check of the stream or the set-up keeps no model. It *marks* the present ones, *vouches* for those
once it has found nothing wrong, and on finding a fault has the learner go back to them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._learning.observation import Observation
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model

_WIDE = 0.4  # rad or m, over all joints: the length of a move that tests a candidate
_OF_RANGE = 0.4  # of all the range that the arm has used, if that makes a shorter move
_CLEARLY = 3.0  # by which one score must be below another for that to be no chance
_BY_CHANCE = 1.5  # by which some force lowers the trusted model's score when there is none
_STEADY_FORCE = 9.0  # the same from which the force is so likely that it must be clearly beaten
_MOST_BLOCKS = 20  # of a move, that are learned again if the latest model goes back
_AGEING_STEP = 5.0  # s of motion without a wide move, for which the trusted model ages at once
_OLDEST = 600.0  # s of that, by when its uncertainty allows for an arm's whole warming up


class Move(NamedTuple):
    """The scores so far, as sums over the blocks that have led farther from `start`.

    Attributes:
        products: Of the whitened residuals of the trusted model and of the candidate, and of the
            effects of a force on the tip along the base's three axes, each with each.
    """

    start: Vector
    distance: float = 0.0
    products: Vector = np.zeros((5, 5))
    blocks: tuple[Block, ...] = ()


class Saved(NamedTuple):
    """The trusted and the latest model at some time."""

    trusted: Model
    latest: Model


class History(NamedTuple):
    """The three models, which are one and the same until more is learned.

    Attributes:
        seconds_untested: Of motion, since the trusted model was last the latest or a candidate.
        marked, vouched: By the name of a check: what it is looking at, and what it has found sound.
    """

    trusted: Model
    candidate: Model
    latest: Model
    move: Move | None = None
    seconds_untested: float = 0.0
    marked: Mapping[str, Saved] = {}
    vouched: Mapping[str, Saved] = {}

    @classmethod
    def of(cls, model: Model) -> History:
        """Begin with a model."""
        return cls(model, model, model)

    def trusting(self, model: Model, latest: Model | None = None) -> History:
        """Go on from a model that needs no test, and from a later one, if there is one."""
        later = latest or model
        return History(model, later, later, marked=self.marked, vouched=self.vouched)

    def with_mark(self, check: str, present: Saved) -> History:
        """Note the models that a check is about to judge."""
        return self._replace(marked={**self.marked, check: present})

    def with_verdict(self, check: str) -> History:
        """Take the word of a check that the models which it has marked are sound."""
        if check not in self.marked:
            return self
        return self._replace(vouched={**self.vouched, check: self.marked[check]})

    def without(self, check: str) -> History:
        """Forget all that a check has said."""
        marked, vouched = ({k: v for k, v in each.items() if k != check} for each in self[-2:])
        return self._replace(marked=marked, vouched=vouched)

    def changed(self, change: Callable[[Model], Model]) -> History:
        """Make the same change to each model."""
        new = {model: change(model) for model in dict.fromkeys(self[:3])}
        return self._replace(
            trusted=new[self.trusted], candidate=new[self.candidate], latest=new[self.latest]
        )

    def rolled_back(self) -> Model:
        """Return the trusted model, to go on from. The count of the time learned never falls."""
        if self.trusted is self.latest:
            return self.trusted
        return replace(self.trusted, seconds=self.latest.seconds)


def wide_move(model: Model) -> float:
    """Return the length of a move that counts as wide for this arm, over all joints."""
    lowest, highest = model.pose_range.tolist()
    return min(_WIDE, _OF_RANGE * math.dist(lowest, highest))


def tested(
    history: History, observation: Observation, is_free: bool
) -> tuple[History, tuple[Block, ...]]:
    """Score a block, and decide if it ends a wide move. Also return the blocks to learn again."""
    block = observation.block
    position = block.motion.position
    history = _aged(history, block.duration * block.motion.moving)
    move = history.move
    if move is None or not is_free:
        return history._replace(move=Move(position)), ()
    robot = history.trusted.regressor.robot
    distance = robot.distance(position, move.start)
    if distance <= move.distance or not block.motion.moving:
        return history._replace(move=move._replace(distance=max(distance, move.distance))), ()

    per_newton = robot.tip_jacobian(position, base_axes=True)[:3]
    of_candidate = block.target - block.rows.dot(history.candidate.kalman.mean)
    torques = np.concatenate(([observation.residual, of_candidate], per_newton))
    columns = torques.dot(observation.whitening.T)
    products = move.products + (distance - move.distance) * columns.dot(columns.T)
    move = Move(move.start, distance, products, (*move.blocks[1 - _MOST_BLOCKS :], block))
    if distance < wide_move(history.latest):
        return history._replace(move=move), ()
    return _decided(history._replace(move=Move(position)), move)


def _decided(history: History, move: Move) -> tuple[History, tuple[Block, ...]]:
    scores = move.products / move.distance
    trusted, candidate = scores.diagonal()[:2]
    pulls = scores[0, 2:]
    of_force = pulls.dot(np.linalg.solve(scores[2:, 2:] + 1e-9 * np.eye(3), pulls))
    if candidate > trusted + _CLEARLY:
        return history.trusting(history.rolled_back())._replace(move=history.move), move.blocks
    margin = -_CLEARLY if of_force > _STEADY_FORCE else _BY_CHANCE
    to_beat = min(trusted, trusted - of_force + margin)
    if candidate <= to_beat + 1e-9:
        history = history._replace(trusted=history.candidate, seconds_untested=0.0)
    return history._replace(candidate=history.latest), ()


def _aged(history: History, seconds: float) -> History:
    """Let the trusted model grow less sure while it is not renewed."""
    before = history.seconds_untested
    after = before + seconds
    if before // _AGEING_STEP != after // _AGEING_STEP and after < _OLDEST:
        history = history._replace(trusted=history.trusted.aged(_AGEING_STEP))
    return history._replace(seconds_untested=after)
