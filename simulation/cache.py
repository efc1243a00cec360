"""Keep simulated logs on disk until the simulators, MuJoCo or the arm's URDF change."""

from __future__ import annotations

import functools
import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path

import mujoco

from simulation import production, rigid
from simulation.arms import Arm
from simulation.log import Log

_HERE = Path(__file__).parent
_FOLDER = _HERE.parent / ".cache"
_SOURCES = ("arms", "log", "rigid", "elastic", "cell", "production")


def rigid_log(job: rigid.Job) -> Log:
    """Return the log of a rigid arm's job."""
    return _cached(job.arm, functools.partial(rigid.simulate, job))


def production_log(job: str, arm: Arm, seed: int) -> Log:
    """Return the log of an elastic arm's job."""
    return _cached(arm, functools.partial(production.record, job, arm, seed))


def _cached(arm: Arm, simulate: Callable[[], Log]) -> Log:
    files = [arm.urdf, *(_HERE / f"{name}.py" for name in _SOURCES)]
    key = repr((mujoco.__version__, simulate.args, [file.read_bytes() for file in files]))
    path = _FOLDER / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.pickle"
    if not path.exists():
        _FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")  # another process may be making it too
        draft.write_bytes(pickle.dumps(simulate()))
        draft.replace(path)
    return pickle.loads(path.read_bytes())
