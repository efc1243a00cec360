"""Declare a setting once, as a dataclass field with its default, range and description."""

from __future__ import annotations

import dataclasses
import difflib
import math
import numbers
import sys
from collections.abc import Iterable
from typing import Any

from dense_armor_ros.errors import SettingError


@dataclasses.dataclass(frozen=True)
class Spec:
    """What a setting means and which values it takes.

    The type is that of the default. A default of None makes an optional number, and one of `("",)`
    an empty list of names: an empty list has no type in ROS.
    """

    default: Any
    doc: str
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    live: bool = False

    @property
    def limits(self) -> str:
        """The range in words, such as "above 0 and at most 1"."""
        words = ("above", "at_least", "below", "at_most")
        bounds = ((word.replace("_", " "), getattr(self, word)) for word in words)
        return " and ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)

    def check(self, name: str, value: Any) -> Any:
        """Return `value` as the declared type, or raise an error that names the setting."""
        if (value is None and self.default is None) or _is_traced(value):
            return value
        if isinstance(self.default, (bool, str)):
            if not isinstance(value, type(self.default)):
                kind = "text" if isinstance(self.default, str) else "true or false"
                raise SettingError(f"{name} must be {kind}, not {value!r}")
            return value
        if isinstance(self.default, tuple):
            if isinstance(value, str) or not isinstance(value, Iterable):
                value = [value]
            if isinstance(self.default[0], str):
                return tuple(filter(None, (Spec("", "").check(name, item) for item in value)))
            return tuple(self._number(f"each value of {name}", item) for item in value)
        number = self._number(name, value)
        if isinstance(self.default, int):
            if not number.is_integer():
                raise SettingError(f"{name} must be a whole number, not {value!r}")
            return int(value)
        return number

    def _number(self, name: str, value: Any) -> float:
        if getattr(value, "shape", None) == ():
            value = value.item()
        if (
            isinstance(value, numbers.Real)
            and not isinstance(value, bool)
            and math.isfinite(number := float(value))
            and (self.above is None or number > self.above)
            and (self.at_least is None or number >= self.at_least)
            and (self.below is None or number < self.below)
            and (self.at_most is None or number <= self.at_most)
        ):
            return number
        wanted = f"a finite number {self.limits}".strip()
        raise SettingError(f"{name} must be {wanted}, not {value!r}")


def setting(default: Any, doc: str, **options: Any) -> Any:
    """Make a dataclass field that carries a `Spec`."""
    return dataclasses.field(default=default, metadata={"spec": Spec(default, doc, **options)})


def specs(owner: Any) -> dict[str, Spec]:
    """Return the settings that a dataclass declares, by name."""
    return {f.name: f.metadata["spec"] for f in dataclasses.fields(owner) if "spec" in f.metadata}


def check_fields(owner: Any) -> None:
    """Check and convert every setting of a frozen dataclass, from its `__post_init__`."""
    for name, spec in specs(owner).items():
        object.__setattr__(owner, name, spec.check(name, getattr(owner, name)))


def unknown(kind: str, name: str, valid: Iterable[str]) -> SettingError:
    """Build the error for a name that is not among the valid ones."""
    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.4)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    choices = f" Choose from: {', '.join(names)}." if len(names) <= 12 or not nearest else ""
    return SettingError(f"unknown {kind} '{name}'.{hint}{choices}")


def _is_traced(value: Any) -> bool:
    """Tell whether `jax.vmap` or `jax.jit` has put a placeholder in the number's place."""
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(value, jax.core.Tracer)
