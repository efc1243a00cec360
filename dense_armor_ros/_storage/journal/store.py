"""The journal's files, held within a limit: the oldest clips go first, then the oldest events."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from dense_armor_ros._storage.journal import CLIPS, EVENTS, OLDER_EVENTS

_DISK_BLOCK = 4096  # bytes: a file takes a whole number of these
_LONGEST_LINE = 1 << 16  # bytes that are searched for the start of an unfinished last line
_CLIP = re.compile(rb'"clip": "(clips/(\d{8})-[a-z_]{1,40}\.csv)"')
_HIGHEST_NUMBER = 90_000_000  # of a clip; a higher one is damage, and would leave no more
_LEFT_FREE = 32e6  # bytes of the disk, or half of a smaller one: many times a checkpoint


class Store:
    """Owns a folder. A file that no event names as its clip is left alone, and not counted."""

    def __init__(self, folder: Path, limit: float) -> None:
        """Lock the folder, for `limit` bytes. Raise BlockingIOError if another process has it."""
        self._folder = folder
        self._limit = limit
        (folder / CLIPS).mkdir(parents=True, exist_ok=True)
        self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise
        self._clips: dict[str, int] = {}  # their sizes, the oldest first
        self._number = 0
        for name, number in (*_clips_in(folder / OLDER_EVENTS), *_clips_in(folder / EVENTS)):
            self._number = max(self._number, number) if number < _HIGHEST_NUMBER else self._number
            if (folder / name).is_file():
                self._clips[name] = _size(folder / name)
        self._clip_bytes = sum(map(_on_disk, self._clips.values()))

    def is_in_place(self) -> bool:
        """Tell whether the folder is still the one that was locked, and not moved or deleted."""
        return self._folder.exists() and os.path.samestat(os.fstat(self._lock), self._folder.stat())

    def append_events(self, lines: list[str]) -> None:
        """Append lines one by one, and take each off the list once it is written."""
        path = self._folder / EVENTS
        _finish_last_line(path)
        while lines:
            data = lines[0].encode()
            if _on_disk(_size(path) + len(data)) > self._limit / 2 and _size(path):
                self._drop_older_events()
                path.replace(self._folder / OLDER_EVENTS)
            self._make_room(len(data))
            _append(path, data)
            del lines[0]

    def sync(self) -> None:
        """Have the events on the disk itself, so that they outlast a power cut."""
        with open(self._folder / EVENTS, "ab") as file:
            os.fsync(file.fileno())

    def new_clip(self, kind: str) -> str:
        """Return the path of a new clip within the folder. No number is used twice."""
        name = ""
        while not name or os.path.lexists(self._folder / name):
            self._number += 1
            name = f"{CLIPS}/{self._number:08}-{kind}.csv"
        self._clips[name] = 0
        return name

    def append_to_clip(self, name: str, text: str) -> None:
        """Append, unless that clip has had to make room."""
        data = text.encode(errors="replace")
        if name in self._clips:
            self._make_room(len(data))
        if (size := self._clips.get(name)) is not None:
            self._clips[name] += len(data)
            self._clip_bytes += _on_disk(size + len(data)) - _on_disk(size)
            (self._folder / CLIPS).mkdir(parents=True, exist_ok=True)
            _append(self._folder / name, data)

    def close(self) -> None:
        """Let go of the folder."""
        os.close(self._lock)

    def _make_room(self, size: int) -> None:
        events = sum(_on_disk(_size(self._folder / name)) for name in (EVENTS, OLDER_EVENTS))
        while self._clips and events + self._clip_bytes + _on_disk(size) > self._limit:
            self._delete_clip(next(iter(self._clips)))
        if events - _DISK_BLOCK + size > self._limit:  # the limit has been lowered
            self._drop_older_events()

        disk = shutil.disk_usage(self._folder)
        if disk.free - _on_disk(size) < min(_LEFT_FREE, disk.total / 2):  # so it must not grow
            goal = self._clip_bytes - _on_disk(size)
            if goal < 0:
                raise OSError(
                    errno.ENOSPC, "the disk is nearly full, and the rest is for checkpoints"
                )
            while self._clip_bytes > goal:
                self._delete_clip(next(iter(self._clips)))

    def _drop_older_events(self) -> None:
        """Delete the older file with its clips, which nothing would mark as the journal's own."""
        for name, _ in _clips_in(self._folder / OLDER_EVENTS):
            if name in self._clips:
                self._delete_clip(name)
        (self._folder / OLDER_EVENTS).unlink(missing_ok=True)

    def _delete_clip(self, name: str) -> None:
        self._clip_bytes -= _on_disk(self._clips.pop(name))
        (self._folder / name).unlink(missing_ok=True)


def _clips_in(path: Path) -> Iterator[tuple[str, int]]:
    """Yield the name and the number of each clip that a file of events names."""
    if path.is_file():
        with path.open("rb") as file:
            for line in iter(lambda: file.readline(_LONGEST_LINE), b""):
                if found := _CLIP.search(line):
                    yield found[1].decode(), int(found[2])


def _finish_last_line(path: Path) -> None:
    """Remove a last line that a kill or a full disk has cut short, or end one that is whole."""
    if last := _tail(path).rpartition(b"\n")[2]:
        try:
            json.loads(last)
        except (RecursionError, ValueError):
            os.truncate(path, _size(path) - len(last))
            if len(last) == _LONGEST_LINE:  # the rest of it must not run into the next
                _append(path, b"\n")
        else:
            _append(path, b"\n")


def _tail(path: Path) -> bytes:
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(_size(path) - _LONGEST_LINE, 0))
        return file.read(_size(path))
    return b""


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _on_disk(size: int) -> int:
    return -(-size // _DISK_BLOCK) * _DISK_BLOCK
