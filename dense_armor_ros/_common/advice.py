"""What a warning means, and what to do about it. docs/health.md has the same table."""

from typing import NamedTuple


class Advice(NamedTuple):
    """For one quantity of wear."""

    causes: str
    action: str

    def __str__(self) -> str:
        """Put it in sentences."""
        return f"Likely causes: {self.causes[0].lower()}{self.causes[1:]}. {self.action}."


OF_WEAR = {
    "friction": Advice(
        "Old or lost grease, a tight seal, a dragging brake",
        "Look for leaks, feel whether it runs hot, and check that its brake opens fully",
    ),
    "offset": Advice(
        "A drifting sensor, or a cable that now pulls",
        "Check the cables and hoses, and zero the sensor",
    ),
    "ripple": Advice(
        "The gear or the motor if the order is a multiple of the gear ratio, or else a bearing",
        "Listen to the joint in a slow move, and look for metal in its grease",
    ),
    "vibration": Advice(
        "A loose tool or base, a machine nearby, or a controller that oscillates",
        "Tighten the bolts, and look for what runs at that frequency",
    ),
    "binding": Advice(
        "A damaged tooth or raceway, dirt, or a cable or cover that rubs",
        "Jog through that angle, and watch and listen there",
    ),
}

OF_EVENTS = {
    "contact": "Look at its clip, and check the tool and what is in its path for damage.",
    "missed_grip": "Check the feeder, and the gripper's fingers or suction.",
    "wrong_load": "Check which parts were fed, and the mass that the cell announces.",
    "dropped": "Find the part, and check the gripper's force.",
    "gap": "Check the driver and the network.",
    "ready": "The node's diagnostics say what it lacks.",
}
"""By kind. A fault of the set-up has its fix in its own message."""
