"""A bank of Kalman filters, one for each hypothesis, that compete by their likelihood.

For each block, every hypothesis has children (`hypotheses.py`). With a child's innovation e of
covariance S, and n joints, its weight goes by Student's t:

    log w += log P(transition) - ½ log det S - ½ (ν + n) log(1 + e' S⁻¹ e / ν)

Children with one label are then merged, and the few likeliest are kept (a generalized
pseudo-Bayesian filter; Bar-Shalom, Li and Kirubarajan 2001).
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._learning import priors
from dense_armor_ros.arm._learning.carrying import Carrying, lifetime_after
from dense_armor_ros.arm._learning.hypotheses import (
    LOAD,
    Arrival,
    Cause,
    Hypothesis,
    Load,
    Transitions,
)
from dense_armor_ros.arm._learning.observation import Observation
from dense_armor_ros.arm._model.model import Model

_MOST_KEPT = 8
_LEAST_LOG_WEIGHT = -25.0  # beside the best one; that of a changed arm starts far below it
# The same while the best one is that the model holds. A load's evidence builds up slowly, and a
# base's acceleration passes through zero in each move.
_LEAST_WHILE_QUIET = dict.fromkeys(Cause, -10.0) | {
    Cause.NONE: -16.0,
    Cause.MOVING_BASE: _LEAST_LOG_WEIGHT,
}
_SURPRISE = 5.0  # by which a chi-squared must exceed its mean before a new cause is worth trying


class Bank(NamedTuple):
    """The hypotheses, likeliest first, with weights that sum to 1.

    Attributes:
        before, model: The latest observation, and the model that it was made by.
        since_jump: Seconds since the residual last changed at once.
    """

    hypotheses: tuple[Hypothesis, ...]
    before: Observation | None = None
    model: Model | None = None
    since_jump: float = 0.0

    @classmethod
    def of(cls, joints: int) -> Bank:
        """Start from a model that holds."""
        return cls((Hypothesis.first(joints),))

    @property
    def best(self) -> Hypothesis:
        """The likeliest hypothesis."""
        return self.hypotheses[0]

    def probability(self, holds: Callable[[Hypothesis], object]) -> float:
        """Return that of all hypotheses of which something holds."""
        return sum(math.exp(each.log_weight) for each in self.hypotheses if holds(each))

    def with_load_moved(self, change: Vector, model: Model) -> Bank:
        """Go on with a model whose load is greater by that Δπ. No hypothesis changes its mind."""
        shift = np.zeros(len(self.best.mean))
        shift[LOAD] = change
        moved = tuple(each._replace(mean=each.mean - shift) for each in self.hypotheses)
        return Bank(moved, self.before and self.before.seen_by(model), model, self.since_jump)

    def with_rival(self, earlier: Bank) -> Bank:
        """Add the likeliest new load of an earlier bank, as one that has yet to be carried."""
        assert earlier.before
        carrying = Carrying(earlier.before.tip)
        rivals = (each for each in earlier.hypotheses if each.label == (Cause.NONE, 0, Load.NEW))
        kept = [each._replace(carrying=carrying) for each in rivals]
        return self._replace(hypotheses=(*self.hypotheses, *kept))

    def stepped(
        self,
        model: Model,
        sites: Sites,
        observation: Observation,
        arrivals: Callable[[], Sequence[Arrival]],
        expects: bool = False,
        after_stop: bool = False,
    ) -> Bank:
        """Take a block. `arrivals` gives the loads that may come, the least known one last.

        New causes are tried only if the block is surprising, or if one `expects` a change.
        """
        transitions = Transitions(model, sites, observation, self.before)
        parents = self._predicted(model, observation, transitions.error)
        children = [child for parent in parents for child in transitions.continued(parent)]
        since_jump = self.since_jump + observation.block.duration
        if (
            expects
            or after_stop
            or not parents[0].is_nothing
            or _surprises(observation, parents[0])
        ):
            since_jump *= not self._may_have_jumped(observation)
            best_by_load = {parent.load: parent for parent in reversed(parents)}
            possible = arrivals()
            for parent in best_by_load.values():
                children += transitions.begun(parent, possible, after_stop, since_jump)
        rows = transitions.rows(children)
        if len(children) == 1 and children[0].is_nothing:  # as in most blocks
            alone = _corrected_alone(children[0], rows[0], observation)
            return Bank((alone,), observation, model, since_jump)
        kept = _corrected(children, rows, observation)
        reach = model.regressor.robot.reach
        return Bank(tuple(_aged(kept, observation, reach)), observation, model, since_jump)

    def _may_have_jumped(self, observation: Observation) -> bool:
        """Tell whether a weight may just have come at once. At rest, stiction hides that."""
        before = self.before
        if not (before and before.block.motion.moving and before.block.sliding.max() > 0.5):
            return True
        change = observation.whitening.dot(observation.residual - before.residual)
        return bool(change.dot(change) > len(change))

    def _predicted(self, model: Model, observation: Observation, own: slice) -> list[Hypothesis]:
        """Carry the model's error, which is at `own` in each state, over to this block."""
        means = np.array([each.mean for each in self.hypotheses])
        covariances = np.array([each.covariance for each in self.hypotheses])
        carried, added = np.zeros(observation.error.shape), observation.error
        if self.before:
            before = self.before if model is self.model else self.before.seen_by(model)
            means[:, own] += before.residual - self.before.residual
            carried, added = observation.transition(before)
        means[:, own] = means[:, own].dot(carried.T)
        covariances[:, own] = carried @ covariances[:, own]
        covariances[:, :, own] = covariances[:, :, own] @ carried.T
        covariances[:, own, own] += added
        states = zip(self.hypotheses, means, covariances, strict=True)
        return [Hypothesis(each.log_weight, x, p, *each[3:]) for each, x, p in states]


def _surprises(observation: Observation, nothing: Hypothesis) -> bool:
    """Tell whether the residual is large for the model, or far from that of the last block."""
    own = slice(LOAD.stop, LOAD.stop + len(observation.residual))
    innovation = observation.residual - nothing.mean[own]
    covariance = nothing.covariance[own, own] + np.diag(observation.noise)
    change = innovation.dot(lapack.dposv(covariance, innovation)[1])
    return bool(max(observation.chi_squared, change) > len(innovation) + _SURPRISE)


def _corrected_alone(only: Hypothesis, rows: Vector, observation: Observation) -> Hypothesis:
    """Correct the state of a hypothesis that has no rival, and so needs no weight."""
    cross = rows.dot(only.covariance)
    gain = lapack.dposv(cross.dot(rows.T) + np.diag(observation.noise), cross)[1]
    mean = only.mean + (observation.residual - rows.dot(only.mean)).dot(gain)
    return Hypothesis(0.0, mean, only.covariance - cross.T.dot(gain))


def _corrected(
    children: Sequence[Hypothesis], rows: Vector, observation: Observation
) -> list[Hypothesis]:
    """Weigh the children, merge and prune them, and correct the states of those that are left."""
    means = np.array([each.mean for each in children])
    cross = rows @ np.array([each.covariance for each in children])
    covariance = cross @ rows.swapaxes(1, 2) + np.diag(observation.noise)
    innovations = observation.residual - (rows @ means[..., None])[..., 0]
    inverse = np.linalg.inv(covariance)
    weighted = (inverse @ innovations[..., None])[..., 0]
    distance = abs((innovations * weighted).sum(axis=1))
    misfit = (priors.TAILS + rows.shape[1]) * np.log1p(distance / priors.TAILS)
    likelihoods = -0.5 * (np.linalg.slogdet(covariance)[1] + misfit)
    weights = np.array([each.log_weight for each in children]) + likelihoods
    weights -= weights.max()
    is_quiet = children[int(weights.argmax())].is_nothing
    merged: dict[object, list[float]] = {}  # for each label: its best child, and its whole weight
    for index in np.argsort(-weights).tolist():
        least = _LEAST_WHILE_QUIET[children[index].cause]
        if weights[index] > (least if is_quiet else _LEAST_LOG_WEIGHT):
            merged.setdefault(children[index].label, [index, 0.0])[1] += math.exp(weights[index])
    ranked = sorted(merged.values(), key=lambda entry: -entry[1])
    # Forces on all the links must not crowd out the rest, so the best of each kind comes first.
    kinds = {children[int(entry[0])].label[::2]: entry for entry in reversed(ranked)}
    ranked = sorted(ranked, key=lambda entry: entry not in kinds.values())[:_MOST_KEPT]
    ranked.sort(key=lambda entry: -entry[1])
    total = sum(weight for _, weight in ranked)
    kept = []
    for place, weight in ranked:
        index = int(place)
        child = children[index]
        mean = child.mean + weighted[index].dot(cross[index])
        left = child.covariance - cross[index].T.dot(inverse[index]).dot(cross[index])
        kept.append(Hypothesis(math.log(weight / total), mean, 0.5 * (left + left.T), *child[3:]))
    return kept


def _aged(
    kept: Sequence[Hypothesis], observation: Observation, reach: float
) -> Iterator[Hypothesis]:
    """Count a block's time and travel for each hypothesis, as far as its like is believed."""
    block = observation.block
    believed: dict[tuple[Cause, bool], float] = defaultdict(float)
    for each in kept:
        believed[each.cause, each.is_weight] += math.exp(each.log_weight)
    for each in kept:
        share = believed[each.cause, each.is_weight]
        of_travel = min(2 * share, 1.0) * (each.cause in (Cause.NONE, Cause.CHANGED_ARM))
        proved = each.seconds_proved + share * block.duration * block.motion.moving
        carrying = each.carrying and each.carrying.extended(observation, reach, of_travel)
        if carrying and carrying.lifetime and each.cause.is_force:
            carrying = carrying._replace(lifetime=max(carrying.lifetime, lifetime_after(proved)))
        yield Hypothesis(*each[:6], each.seconds + block.duration, proved, carrying)
