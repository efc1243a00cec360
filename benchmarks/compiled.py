"""Compile an exported C++ header, and call it from Python."""

import ctypes
import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from dense_armor_ros._regressor.terms import GROUPS

_FLAGS = ["-std=gnu++17", "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion"]
_SOURCE = """
#include "%s"
namespace arm = %s;
static_assert(noexcept(arm::feed_forward({}, {}, {}, arm::term::inertia)));

extern "C" const char* name(int joint) { return arm::joint_names[std::size_t(joint)]; }

// No `load` takes the learned one.
extern "C" void torques(long points, const arm::Vector* plan, int terms, const double* load,
                        arm::Vector* out) {
  for (long i = 0; i < points; ++i) {
    const arm::Vector &q = plan[i], &v = plan[points + i], &a = plan[2 * points + i];
    if (load) {
      out[i] = arm::feed_forward(q, v, a, unsigned(terms), {load[0], {load[1], load[2], load[3]}});
    } else {
      out[i] = arm::feed_forward(q, v, a, unsigned(terms));
    }
  }
}
"""


class CompiledHeader:
    """Has the `feed_forward` of `ArmLearner`, for a plan of several points."""

    def __init__(self, header: Path, namespace: str = "learned") -> None:
        """Build a library beside the header. Any warning is an error."""
        library = header.absolute().with_suffix(".so")
        source = _SOURCE % (header.absolute(), namespace)
        command = ["g++", *_FLAGS, "-Werror", "-shared", "-fPIC", "-x", "c++", "-", "-o", library]
        subprocess.run(command, input=source, text=True, check=True)
        self._library = ctypes.CDLL(str(library))
        self._library.name.restype = ctypes.c_char_p

    def name(self, joint: int) -> str:
        """Return one of the `joint_names`."""
        return self._library.name(joint).decode()

    def feed_forward(
        self, *plan: np.ndarray, terms: Iterable[str], payload: tuple | None = None
    ) -> np.ndarray:
        """Return the torques for positions, velocities and accelerations."""
        points = np.array(plan, order="C")
        out = np.empty(plan[0].shape)
        bits = sum(1 << GROUPS.index(term) for term in terms)
        load = payload and (ctypes.c_double * 4)(payload[0], *payload[1])
        self._library.torques(ctypes.c_long(len(out)), points.ctypes, bits, load, out.ctypes)
        return out
