"""Diagnose the pickled case on standard input, at a low priority, and pickle the findings."""

import os
import pickle
import sys

from dense_armor_ros._common.process import prepare_numpy

if __name__ == "__main__":
    os.nice(15)
    prepare_numpy()
    from dense_armor_ros._stream.setup.diagnosis import diagnose

    pickle.dump(diagnose(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
