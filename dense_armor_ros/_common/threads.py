"""Run BLAS on one thread while the learner works, whatever the program around it has set.

The matrices are too small to gain from more, and OpenBLAS's idle threads would spin.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@functools.cache
def _threaded_libraries() -> list[Any]:
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [each for each in libraries if each.get_num_threads() > 1]


def on_one_thread(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Wrap a function. The program's own number of threads is back once it returns."""

    @functools.wraps(function)
    def wrapped(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        if not (libraries := _threaded_libraries()):
            return function(*arguments, **named)
        before = [each.get_num_threads() for each in libraries]
        for each in libraries:
            each.set_num_threads(1)
        try:
            return function(*arguments, **named)
        finally:
            for each, count in zip(libraries, before, strict=True):
                each.set_num_threads(count)

    return wrapped
