"""Keep simulated logs on disk until the simulators, MuJoCo or the arm's URDF change."""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import mujoco

from simulation import production, rigid
from simulation.arms import Arm
from simulation.log import Log

_FOLDER = Path(__file__).parents[1] / ".cache"
_NO_SIMULATORS = ("cache.py", "field.py", "trials.py")

Result = TypeVar("Result")


def rigid_log(job: rigid.Job) -> Log:
    """Return the log of a rigid arm's job."""
    return _cached(job.arm, rigid.simulate, job)


def production_log(job: str, arm: Arm, seed: int) -> Log:
    """Return the log of an elastic arm's job."""
    return _cached(arm, production.record, job, arm, seed)


def cell_log(job: Callable[[Arm, int], Result], arm: Arm, seed: int) -> Result:
    """Return what a job in the cell with real contacts gives."""
    return _cached(arm, job, arm, seed)


def _cached(arm: Arm, simulate: Callable[..., Result], *arguments: object) -> Result:
    folders = {Path(sys.modules[each.__module__].__file__).parent for each in (simulate, arm)}
    files = (path for folder in folders for path in folder.glob("*.py"))
    sources = sorted(path for path in files if path.name not in _NO_SIMULATORS)
    contents = [file.read_bytes() for file in (arm.urdf, *sources)]
    key = repr((mujoco.__version__, simulate.__name__, arguments, contents))
    path = _FOLDER / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.pickle"
    if not path.exists():
        _FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")  # another process may be making it too
        draft.write_bytes(pickle.dumps(simulate(*arguments)))
        draft.replace(path)
    return pickle.loads(path.read_bytes())
