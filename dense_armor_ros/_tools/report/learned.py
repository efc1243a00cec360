"""What a report needs of each checkpoint, and which checkpoints are of one arm."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from dense_armor_ros._tools.report.figures import Figures, joint_figures
from dense_armor_ros.arm._internal import Estimator, Model, Signatures, Wear


class Learned(NamedTuple):
    """One checkpoint.

    Attributes:
        taken: When its data ended, or if that has no date, when it was saved.
        arm: The name or the id of the arm that it is of.
        runs: Those that it comes from, the latest last, each with the samples learned by its end.
        wear: The changes since its baseline that are warned of.
        faults: What was wrong with the set-up while it was learned.
        needs_motion: The joints that have not been learned yet.
        in_doubt: Whether its set-up was waiting for a check, since the model had changed much.
    """

    path: Path
    saved: datetime
    taken: datetime
    arm: str
    runs: dict[str, int]
    model: Model
    figures: Figures
    signatures: Signatures
    wear: list[Wear]
    faults: list[str]
    needs_motion: list[str]
    in_doubt: bool

    @classmethod
    def of(cls, path: Path, estimator: Estimator, facts: dict[str, Any]) -> Learned:
        """Take it from a restored learner, and its checkpoint's facts."""
        model = estimator.physical_model
        origin = estimator.origin
        saved = datetime.fromisoformat(facts["saved"]).astimezone()
        taken = datetime.fromtimestamp(origin["data_time"] or saved.timestamp()).astimezone()
        faults = [*map(str, facts.get("findings", ()))]
        faults += ["the model is far worse than the URDF"] * bool(facts.get("spoiled"))
        return cls(
            path,
            saved,
            taken,
            origin["arm_name"] or origin["arm_id"],
            origin["runs"],
            model,
            joint_figures(model),
            estimator.signatures,
            [entry for entry in estimator.wear() if entry.alarming and not faults],
            faults,
            estimator.status.unready,
            bool(facts.get("in_doubt")),
        )


def histories(checkpoints: Sequence[Learned]) -> list[list[int]]:
    """Return the places of each arm's checkpoints, the oldest first.

    Arms without names that were started from one checkpoint share its id. They are told apart since
    their checkpoints do not follow on from each other.
    """
    by_arm = defaultdict(list)
    for place, each in enumerate(checkpoints):
        by_arm[each.arm].append(place)
    found = []
    for places in by_arm.values():
        places.sort(key=lambda place: (checkpoints[place].taken, checkpoints[place].model.seconds))
        pairs = itertools.pairwise(checkpoints[place] for place in places)
        is_one_arm = all(_may_follow(*pair) for pair in pairs)
        found += [places] if is_one_arm else [[place] for place in sorted(places)]
    return found


def _may_follow(earlier: Learned, later: Learned) -> bool:
    if later.model.lineage != earlier.model.lineage:  # it was reset, or it has a name
        return True
    last_run = list(earlier.runs.items())[-1:]
    if not all(later.runs.get(run, -1) >= samples for run, samples in last_run):
        return False
    if gained := later.model.seconds - earlier.model.seconds:
        return gained > 0.0
    return later.taken.date() > earlier.taken.date() or later.figures == earlier.figures


def is_history(checkpoints: Sequence[Learned]) -> bool:
    """Tell whether to draw them by date, or else by name."""
    days = {each.taken.date() for each in checkpoints}
    return len(days) > 1 and len(histories(checkpoints)) == 1


def short_names(checkpoints: Sequence[Learned]) -> list[str]:
    """Name each after its file, with the folder only where the file's name is not enough."""
    stems = [each.path.stem for each in checkpoints]
    if len(set(stems)) == len(stems):
        return stems
    return [str(each.path.with_suffix("")) for each in checkpoints]
