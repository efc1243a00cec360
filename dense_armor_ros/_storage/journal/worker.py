"""Write the batches that come on standard input: `python -m ... FOLDER LIMIT_MB`.

It prints the present error, or an empty line, whenever that changes. It ends when its input does,
and so finishes its files even if the node is killed.
"""

import contextlib
import os
import pickle
import signal
import sys
from pathlib import Path

from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.journal.writer import JournalWriter

if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.nice(10)
    writer, told = JournalWriter(Path(sys.argv[1]), float(sys.argv[2])), ""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            if writer.error != told:
                told = writer.error
                with contextlib.suppress(BrokenPipeError):
                    os.write(sys.stdout.fileno(), f"{printable(told)}\n".encode())
            rows, records = pickle.load(sys.stdin.buffer)
            writer.write(rows, records, sync=True)
