"""Call functions in a helper process, so that slow work never holds up a sample.

Calls go to the process's standard input and results come back from its standard output, both
pickled. It ends when its input does, so it finishes its call and leaves if the node is killed.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from dense_armor_ros._common.process import prepare_numpy

_Result = TypeVar("_Result")


class Helper:
    """Makes one call at a time. The process starts with the first, and again if killed."""

    def __init__(self, niceness: int, stays: bool = True) -> None:
        """Give the process that `nice` value. Unless it `stays`, it ends after each call."""
        self._niceness = niceness
        self._stays = stays
        self._thread = ThreadPoolExecutor(1)
        self._jobs: list[Future[Any]] = []
        self._process: subprocess.Popen[bytes] | None = None

    def submit(self, function: Callable[..., _Result], *arguments: Any) -> Future[_Result]:
        """Queue a call of a module's function. The arguments must not be changed afterwards."""
        job = self._thread.submit(self._call, function, arguments)
        self._jobs = [*(each for each in self._jobs if not each.done()), job]
        return job

    @property
    def waiting(self) -> int:
        """How many calls have not finished."""
        return sum(not job.done() for job in self._jobs)

    def close(self, patience: float = 0.0) -> None:
        """Give the waiting calls so many seconds, and then end the process, even if it hangs."""
        wait(self._jobs, patience)
        self._thread.shutdown(wait=False, cancel_futures=True)
        while self.waiting:
            if process := self._process:
                process.kill()
            wait(self._jobs, 0.05)
        self._stop()

    def _call(self, function: Callable[..., _Result], arguments: tuple[Any, ...]) -> _Result:
        if self._process is None or self._process.poll() is not None:
            self._start()
        assert self._process and self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(pickle.dumps((function, arguments)))
            self._process.stdin.flush()
            result, error = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self._stop()
            raise ChildProcessError("the helper process was killed") from None
        if not self._stays:
            self._stop()
        if error:
            raise error
        return result

    def _start(self) -> None:
        self._stop()
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(self._niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",  # `-m` imports from there first
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(BrokenPipeError), process:
                process.kill()


def _serve(niceness: int) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # these are for the node, which then closes this
        signal.signal(number, signal.SIG_IGN)
    os.nice(niceness)
    prepare_numpy()
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the results
    with contextlib.suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), results:
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            answer: tuple[Any, Exception | None]
            try:
                answer = function(*arguments), None
            except Exception as error:
                answer = None, error
            pickle.dump(answer, results)
            results.flush()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
