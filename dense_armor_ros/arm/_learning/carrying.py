"""Tell a weight from a force that mimics one, by carrying it.

In one place the two give the same torques, so no likelihood can part them. But a hand, a table or
a peg's hole does not follow the tool. Such a force survives a travel s with the probability
exp(-s / L), so the odds for a weight grow by s / L in their logarithm.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._learning import priors
from dense_armor_ros.arm._learning.observation import Observation

_MOST_ODDS = 1.2  # that one block can add, since a quick move must still be weighed


def lifetime_after(seconds_followed: float) -> float:
    """Return for how long a force may mimic a weight, if it has followed the tool for so long."""
    return priors.HOLDING + 0.5 * seconds_followed


class Carrying(NamedTuple):
    """The tool's travel since a weight came.

    Attributes:
        origin: Where the tip was then.
        lifetime: The seconds for which a force may mimic it. 0 if it came at once, as a part does;
            more, the longer a force has followed the tool before.
        farthest: The greatest distance from there, in L: in all, horizontally and vertically.
        odds: What each of those three has added to the log odds.
    """

    origin: Vector
    lifetime: float = 0.0
    seconds: float = 0.0
    farthest: tuple[float, ...] = (0.0, 0.0, 0.0)
    odds: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def has_left(self) -> bool:
        """Whether the tool has been farther than L from the origin."""
        return self.farthest[0] >= 1.0

    def extended(self, observation: Observation, reach: float, share: float = 1.0) -> Carrying:
        """Take the next block, which counts with that share."""
        offset = (observation.tip - self.origin) / (priors.CARRYING * reach)
        distance = math.hypot(*offset.tolist())
        vertical = abs(offset.dot(observation.up))
        horizontal = math.sqrt(abs(distance**2 - vertical**2))
        farthest = tuple(map(max, self.farthest, (distance, horizontal, vertical)))
        gains = (
            share * min(now - then, _MOST_ODDS)
            for now, then in zip(farthest, self.farthest, strict=True)
        )
        odds = tuple(map(sum, zip(self.odds, gains, strict=True)))
        seconds = self.seconds + share * observation.block.duration
        return Carrying(self.origin, self.lifetime, seconds, farthest, odds)

    def log_odds(self, lighter_than_tool: bool = False, foreseen: bool = False) -> float:
        """Return the log odds of a weight over a force that mimics it.

        What seems to lift the tool may be a table, which follows any horizontal travel, or a hole,
        which follows any vertical one. So such a weight needs both.
        """
        odds = min(self.odds[1:]) if lighter_than_tool else self.odds[0]
        lifetime = min(self.lifetime, priors.HOLDING if foreseen else priors.AVERAGING)
        return min(odds, self.seconds / lifetime) if lifetime else odds
