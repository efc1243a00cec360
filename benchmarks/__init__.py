"""Measurements, each run as `python -m benchmarks.<name>`. The tests share their scenarios."""

from dense_armor_ros._common.process import prepare_numpy

prepare_numpy()
