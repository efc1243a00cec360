"""Start a node as a process that has its imports behind it, which saves a second each time."""

import multiprocessing
import os
import runpy
import signal
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the nodes set it, before they import NumPy
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([f"dense_armor_ros._nodes.{n}" for n in ("learner", "synthetic")])


def _run(command, log):
    with open(log, "a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    _, _, *sys.argv = command
    runpy.run_module(sys.argv[0], run_name="__main__")


class Forked:
    """Runs `python -m ...`, with as much of `subprocess.Popen` as the tests use."""

    def __init__(self, command, log):
        self._process = _CONTEXT.Process(target=_run, args=(command, log))
        self._process.start()
        self.pid = self._process.pid

    def send_signal(self, number):
        if self._process.is_alive():
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        assert self._process.exitcode is not None, "the process has not ended"
        return self._process.exitcode
