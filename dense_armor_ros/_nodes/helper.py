"""Start one of this package's modules as a process of its own."""

from __future__ import annotations

import os
import subprocess
import sys


def start_helper(
    module: str, *arguments: str, stderr: int | None = None
) -> subprocess.Popen[bytes]:
    """Run `python -m module` with pipes for input and output, and with this process's imports."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        cwd="/",  # `-m` imports from there first
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )
