"""Choose which copy of the package is tested.

`colcon test` runs in the checkout, which colcon leaves uncompiled. That would hide the copy that it
has compiled and installed, and the tests would take several times as long.
"""

import importlib
import sys
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from pathlib import Path

ROOT = Path(__file__).parents[1]

if not any((ROOT / "dense_armor_ros").rglob(f"*{EXTENSION_SUFFIXES[0]}")):
    _elsewhere = [entry for entry in sys.path if Path(entry).resolve() != ROOT.resolve()]
    if PathFinder.find_spec("dense_armor_ros", _elsewhere):
        _all, sys.path = sys.path, _elsewhere
        importlib.import_module("dense_armor_ros")
        sys.path = _all
