"""The learner's own settings. They can change between two samples, and checkpoints hold them."""

from __future__ import annotations

from dataclasses import dataclass

from dense_armor_ros._common.declare import check_fields, setting, unknown

_PAYLOAD_MODES = ("auto", "announced")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is a ROS parameter of that name. A checkpoint without it gets the default."""

    contact_sensitivity: float = setting(
        1.0, "Divides the contact threshold; 0 turns detection off.", at_least=0, live=True
    )
    payload_mode: str = setting(
        "auto",
        "`auto` finds any new load; `announced`, only announced ones and dropped parts.",
        live=True,
    )
    load_tolerance: float = setting(
        0.2, "Share of a part's announced mass by which it may be off.", at_least=0, live=True
    )
    wear_threshold: float = setting(
        0.25,
        "Relative rise of a joint's friction that is warned of; 0 turns that off.",
        at_least=0,
        live=True,
    )

    wrench_bandwidth: float = setting(
        0.0,
        "In Hz, of the wrench and the external torques; 0 suits it to the noise.",
        at_least=0,
        live=True,
    )
    wrench_frame: str = setting("", "Link along whose axes the wrench is given; empty for the tip.")

    def __post_init__(self) -> None:
        """Check each value. `payload_mode` may be typed in any case."""
        check_fields(self)
        mode = self.payload_mode.strip().lower()
        if mode not in _PAYLOAD_MODES:
            raise unknown("payload_mode", self.payload_mode, _PAYLOAD_MODES)
        object.__setattr__(self, "payload_mode", mode)
