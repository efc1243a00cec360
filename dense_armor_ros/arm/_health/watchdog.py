"""Notice a model that is far worse than the URDF alone, whatever has spoiled it.

A force adds the same error to both. But one that bears the weight of the load makes the URDF look
right, so the model is judged with its load or without, whichever is better.
"""

from __future__ import annotations

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros.arm._forces.payload import can_be_carried
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.snapshot import Snapshot

_FAR_WORSE = 3.0  # times the URDF's error
_LEAST_ERROR = 3.0  # nominal errors: a model this good is never at fault, however good the URDF is
_FAILED = 0.5  # s of that, net of the time for which it was not, after which the model has failed
_GIVE_UP = 3.0  # s, the same, after which it is replaced
_PROVEN = 5.0  # s for which a model must have been sound before it can be gone back to


class Watchdog:
    """Keeps a score.

    Attributes:
        worse_for: Seconds for which the model has been far worse, less those for which it was not.
        failed: True from a score of half a second, until that is back at zero.
        recoveries: How often the model has been replaced.
    """

    def __init__(self) -> None:
        """Start with no model known to be sound."""
        self.worse_for = 0.0
        self.failed = False
        self._sound_for = 0.0
        self._proof = _FAILED  # the first model needs less
        self.recoveries = 0

    def verdict(self, snapshot: Snapshot, block: Block) -> bool | None:
        """Score the snapshot that predicted a block.

        Return True once more time has proved it sound, False if it must be replaced, and else None.
        """
        if not _far_worse(snapshot, block):
            self.worse_for = max(self.worse_for - block.duration, 0.0)
            self.failed &= self.worse_for > 0.0
            self._sound_for += block.duration * (not self.worse_for)
            if self._sound_for <= self._proof:
                return None
            self._sound_for = 0.0
            self._proof = _PROVEN
            return True
        self.worse_for = min(self.worse_for + block.duration, _GIVE_UP)
        self._sound_for = 0.0
        self.failed |= self.worse_for > _FAILED
        return None if self.worse_for < _GIVE_UP else False

    def recover(self) -> None:
        """Go on with a model that has replaced the failed one."""
        self.worse_for = self._proof = _FAILED
        self.recoveries += 1


def _far_worse(snapshot: Snapshot, block: Block) -> bool:
    regressor = snapshot.model.regressor
    load = snapshot.model.regressor.blocks["load"]

    def mean_square(torques: Vector) -> float:
        scaled = (torques / regressor.offset_scale).ravel()
        return float(dot(scaled, scaled)) / len(scaled)

    urdf = block.target
    errors = urdf - block.rows.dot(snapshot.parameters)
    limit = max(_FAR_WORSE**2 * mean_square(urdf), _LEAST_ERROR**2)
    if mean_square(errors) <= limit:
        return False
    if not can_be_carried(regressor.robot, snapshot.parameters[load]):
        return True
    return not mean_square(errors + block.rows[:, load] @ snapshot.parameters[load]) <= limit
