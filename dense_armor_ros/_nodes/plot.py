"""Open rqt_plot with curves on it: `python -m dense_armor_ros._nodes.plot CURVE...`.

rqt_plot drops a curve whose topic it has not discovered yet. The nodes of one process share what
they discover, so this waits for the topics first and then runs rqt_plot in the same process.
"""

from __future__ import annotations

import os
import signal
import sys
import time

import rclpy
from rclpy.signals import SignalHandlerOptions


def main() -> None:
    """Wait for the topics of the curves on the command line, and run rqt_plot."""
    from rqt_plot.main import main as rqt_plot

    os.nice(10)  # redrawing takes all the processor it can get
    curves = sys.argv[1:]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    node = rclpy.create_node("_torque_plot")
    while not all(node.count_publishers(curve.rpartition("/")[0]) for curve in curves):
        time.sleep(0.1)
    sys.argv = ["rqt_plot", "--empty", *curves]
    rqt_plot()


if __name__ == "__main__":
    main()
