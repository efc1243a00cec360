"""What an estimator says of itself, for diagnostics and summaries."""

from typing import NamedTuple

from dense_armor_ros.optim import Optimizer


class Status(NamedTuple):
    """The counts run from the start.

    Attributes:
        unready: The joints that need more motion.
        spoiled, recoveries: Whether the model is far worse than the URDF; how often it went back.
        rollbacks: How often the gradient optimizer has diverged.
        loads_found, arm_changes: Unannounced changes of the load; sudden ones of the arm itself.
        wrong_announcements, announcement_error: Their count, and what was wrong with the last.
        contact_seconds: For how long the present contact has lasted.
    """

    optimizer: Optimizer
    learning: bool
    unready: list[str]
    spoiled: bool
    recoveries: int
    rollbacks: int
    loads_found: int
    arm_changes: int
    wrong_announcements: int
    announcement_error: str
    contact_seconds: float
