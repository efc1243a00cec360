"""What `torques tune` saves over replays, and how `torques replay` and `torques events` scale."""

import contextlib
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from benchmarks.recordings import BAG, write_csv
from benchmarks.report import print_table
from benchmarks.scenarios import PANDA
from dense_armor_ros._cli.main import main as torques
from dense_armor_ros.optim._presets import OPTIMIZERS

_TRIALS = 256
_TIMED = 5


def _torques(*arguments: object) -> tuple[float, float]:
    """Run the command, and return its seconds and its peak memory in MiB."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "dense_armor_ros._cli.main", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def _in_process(*arguments: object) -> float:
    """Return the command's seconds without the interpreter's start and the imports."""
    importlib.import_module("jax")
    began = time.perf_counter()
    with contextlib.redirect_stdout(None):
        if torques([str(argument) for argument in arguments]):
            raise RuntimeError(f"torques {arguments} failed")
    return time.perf_counter() - began


def _long_journal(folder: Path, events: int, clip: Path) -> Path:
    """Write a journal with an event each second. Every fourth is a contact with that clip."""
    (folder / "clips").mkdir(parents=True)
    with (folder / "events.jsonl").open("w") as file:
        for second in range(events):
            stamp = datetime.fromtimestamp(2e9 + second, timezone.utc).isoformat()
            event = {"format": 1, "time": stamp, "start": 3.0, "end": 5.0, "clip": None}
            if second % 4:
                event |= {"kind": "load", "mass": second % 2, "before": 1 - second % 2}
            else:
                name = f"clips/{second:08}-contact.csv"
                (folder / name).symlink_to(clip)
                event |= {"kind": "contact", "force": second % 97, "clip": name}
            print(json.dumps(event | {"message": "Something touched panda_link7."}), file=file)
    return folder


def _pages(folder: Path) -> Iterator[list[float]]:
    clip = write_csv(folder / "clip.csv", PANDA.arm(6.0))
    journals = [_long_journal(folder / f"arm{number}", 100_000, clip) for number in range(10)]
    page = folder / "shift.html"
    for count in (1, 10):
        cost = _torques("events", *journals[:count], "--html", page)
        yield [count, *cost, page.stat().st_size / 1e6]


def main() -> None:
    """Print the tables."""
    with tempfile.TemporaryDirectory() as folder:
        heads = ["Journals of 100,000 events", "Seconds", "Peak memory, MiB", "Page, MB"]
        print_table("`torques events --html`", heads, _pages(Path(folder)))

        rows = []
        file = Path(folder, "arm.csv")
        for seconds in (200.0, 2000.0):
            write_csv(file, PANDA.arm(seconds))
            rows.append(
                [round(50 * seconds), *_torques("replay", file, "--out", file.with_stem("rows"))]
            )
        print_table("`torques replay --out`", ["Samples", "Seconds", "Peak memory, MiB"], rows)

        rows = []
        for name in OPTIMIZERS:
            options = BAG.path, "--optimizer", name, "--freeze-after", BAG.freeze
            rows.append([f"`{name}`"])
            for timer in (lambda *arguments: _torques(*arguments)[0], _in_process):
                tune = timer("tune", *options, "--out", Path(folder, "tuned.yaml"))
                replays = (
                    statistics.median(timer("replay", *options) for _ in range(_TIMED)) * _TRIALS
                )
                rows[-1] += [tune, replays, replays / tune]
    heads = [
        "",
        "`tune`, s",
        "256 `replay`s, s",
        "Ratio",
        "In-process `tune`, s",
        "Replays, s",
        "Ratio",
    ]
    print_table(f"256 settings on the Panda bag; replays scaled up from {_TIMED}", heads, rows)


if __name__ == "__main__":
    main()
