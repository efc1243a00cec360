"""Write a file whole or not at all, and from one process only."""

from __future__ import annotations

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from dense_armor_ros.errors import CheckpointError


@contextlib.contextmanager
def replacing(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only once it is complete and on disk."""
    encoding, newline = (None, None) if "b" in mode else ("utf-8", "")
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with _naming(path), path.open(mode, encoding=encoding, newline=newline) as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with _naming(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            with draft.open(mode, encoding=encoding, newline=newline) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Give a hidden folder that takes the place of `path` only once it is complete."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".unfinished", f".{target.name}.", target.parent) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        yield draft
        if target.exists():
            target.rename(Path(scratch, "old"))
        draft.rename(target)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Name the file in an error, which a failed write does not."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextlib.contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Be the only learner that saves to `path`, until the block or the process ends.

    Raise CheckpointError if another one has claimed it, and OSError if it cannot be written.
    """
    target = path.resolve()
    marker = target.with_name(f".{target.name}.lock")  # each save replaces the file itself
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()
        held = _lock(marker)
    except BlockingIOError:
        raise CheckpointError(
            f"checkpoint '{path}' is in use by another learner: give each a file of its own"
        ) from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    with held:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                marker.unlink()


def _lock(marker: Path) -> contextlib.ExitStack:
    """Lock the file of that name, and not one that its last holder has just removed."""
    while True:
        with contextlib.ExitStack() as stack:
            descriptor = os.open(marker, os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(descriptor).st_nlink:
                return stack.pop_all()
