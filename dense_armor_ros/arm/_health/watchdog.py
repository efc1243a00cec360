"""Notice a model that is far worse than the URDF alone, whatever has spoiled it.

A force adds the same error to both. But one that bears the weight of the load makes the URDF look
right, so the model is judged with its load or without, whichever is better.
"""

from __future__ import annotations

from collections import deque

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros.arm._forces.payload import can_be_carried
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.snapshot import Snapshot

_FAR_WORSE = 3.0  # times the URDF's error
_LEAST_ERROR = 3.0  # nominal errors: a model this good is never at fault, however good the URDF is
_FAILED = 0.5  # s of that, net of the time for which it was not, after which the model has failed
_GIVE_UP = 3.0  # s, the same, after which it is replaced
_PROVEN = 5.0  # s for which a model must have been sound before it can be gone back to


class Watchdog:
    """Keeps a score, and a model that has proved sound.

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
        self.recoveries = 0
        self._models: deque[Model] = deque(maxlen=2)

    def gives_up(self, snapshot: Snapshot, block: Block) -> bool:
        """Score the snapshot that predicted a block, and tell whether to replace its model."""
        if not _far_worse(snapshot, block):
            self.worse_for = max(self.worse_for - block.duration, 0.0)
            self.failed &= self.worse_for > 0.0
            self._sound_for += block.duration * (not self.worse_for)
            if self._sound_for > (_PROVEN if self._models else _FAILED):
                self._sound_for = 0.0
                self._models.append(snapshot.model)
            return False
        self.worse_for = min(self.worse_for + block.duration, _GIVE_UP)
        self._sound_for = 0.0
        self.failed |= self.worse_for > _FAILED
        return self.worse_for >= _GIVE_UP

    def take_sound_model(self) -> Model | None:
        """Hand out the model to go back to. Should that fail too, there will be none."""
        model = self._models[0] if self._models else None
        self.worse_for = _FAILED
        self.recoveries += 1
        self._models.clear()
        return model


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
