"""An optimizer as JSON, and back. A file never makes this process import or run anything."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterator
from typing import Any

from dense_armor_ros.arm._internal import name_of
from dense_armor_ros.optim import Optimizer


def hyper_parameters(optimizer: Optimizer) -> dict[str, Any]:
    """Return the arguments that make this optimizer."""
    return {f.name: getattr(optimizer, f.name) for f in dataclasses.fields(optimizer) if f.init}


def revive(name: str, arguments: dict[str, Any], otherwise: Optimizer) -> Optimizer:
    """Make the optimizer of that name. A user's own is found if its class has been defined."""
    for kind in reversed(list(_descendants(Optimizer))):
        if name_of(kind) == name:
            return kind(**arguments)
    warnings.warn(f"the checkpoint's optimizer {name} is not defined here: using rls", stacklevel=2)
    return otherwise


def _descendants(kind: type[Any]) -> Iterator[type[Any]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)
