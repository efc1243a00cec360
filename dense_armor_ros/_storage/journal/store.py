"""The journal's files, held within a limit: the oldest clips go first, then the oldest events."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import re
from pathlib import Path

from dense_armor_ros._storage.journal import CLIPS, EVENTS, OLDER_EVENTS

_DISK_BLOCK = 4096  # bytes: a file takes a whole number of these
_LONGEST_LINE = 1 << 16  # bytes that are searched for the start of an unfinished last line
_CLIP = re.compile(r"(\d{8,})-[a-z_]+\.csv")


class Store:
    """Owns a folder. Files in it that it has not made are left alone, and are not counted."""

    def __init__(self, folder: Path, limit: float) -> None:
        """Lock the folder, for `limit` bytes. Raise BlockingIOError if another process has it."""
        self._folder, self._limit = folder, limit
        (folder / CLIPS).mkdir(parents=True, exist_ok=True)
        self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise
        clips = sorted(path for path in (folder / CLIPS).iterdir() if _CLIP.fullmatch(path.name))
        self._clips = {f"{CLIPS}/{path.name}": path.stat().st_size for path in clips}
        self._clip_bytes = sum(map(_on_disk, self._clips.values()))
        self._number = max([self._last_number(), *(int(path.name.split("-")[0]) for path in clips)])

    def append_events(self, lines: list[str]) -> None:
        """Append lines one by one, and take each off the list once it is written."""
        path = self._folder / EVENTS
        _finish_last_line(path)
        while lines:
            data = lines[0].encode()
            if _on_disk(_size(path) + len(data)) > self._limit / 2 and _size(path):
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
        self._number += 1
        name = f"{CLIPS}/{self._number:08}-{kind}.csv"
        self._clips[name] = 0
        return name

    def append_to_clip(self, name: str, text: str) -> None:
        """Append, unless that clip has had to make room."""
        data = text.encode(errors="replace")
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
            oldest = next(iter(self._clips))
            self._clip_bytes -= _on_disk(self._clips.pop(oldest))
            (self._folder / oldest).unlink(missing_ok=True)
        if events - _DISK_BLOCK + size > self._limit:  # the limit has been lowered
            (self._folder / OLDER_EVENTS).unlink(missing_ok=True)

    def _last_number(self) -> int:
        """Return the highest number that recent events name, whose clip may be gone."""
        tail = _tail(self._folder / EVENTS).decode(errors="replace")
        return max(map(int, _CLIP.findall(tail)), default=0)


def _finish_last_line(path: Path) -> None:
    """Remove a last line that a kill or a full disk has cut short, or end one that is whole."""
    if last := _tail(path).rpartition(b"\n")[2]:
        try:
            json.loads(last)
        except ValueError:
            os.truncate(path, _size(path) - len(last))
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
