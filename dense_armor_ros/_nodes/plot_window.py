"""Run rqt_plot with curves on it.

rqt_plot drops a curve whose topic it has not discovered yet. The nodes of one process share what
they discover, so this waits for the topics first and then runs rqt_plot in the same process.
"""

from __future__ import annotations

import math
import sys
import time
from typing import Any

import rclpy
from python_qt_binding.QtCore import QTimer
from rclpy.signals import SignalHandlerOptions
from rqt_gui.main import Main
from rqt_plot.data_plot import DataPlot
from rqt_plot.plot import Plot

_PLUGIN = "rqt_plot.plot.Plot"
_SECONDS_SHOWN = 10.0


class _Rqt(Main):
    def create_application(self, argv: list[str]) -> Any:
        """Ask Qt for a size: rqt's own first window is too small to show a curve."""
        application = super().create_application([*argv, "-qwindowgeometry", "900x500"])
        timer = QTimer(application)
        timer.timeout.connect(lambda: _fit_axes(application))
        timer.start(500)
        return application


def _fit_axes(application: Any) -> None:
    """Let the y axis shrink to the curves, and widen the one second that rqt_plot starts with."""
    for widget in application.allWidgets():
        if isinstance(widget, DataPlot):
            widget.set_autoscale(y=DataPlot.SCALE_VISIBLE)
            left, right = widget.get_xlim()
            if math.isclose(right - left, 1.0):
                widget.set_xlim([right - _SECONDS_SHOWN, right])


def show(curves: list[str]) -> int:
    """Wait for the topics of the curves, and run rqt_plot. Return its exit code."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("_torque_plot")
    while not all(node.count_publishers(curve.rpartition("/")[0]) for curve in curves):
        time.sleep(0.1)
    sys.argv = ["rqt_plot", "--empty", *curves]
    # rqt restores the last axes, so torques and errors each keep settings of their own.
    rqt = _Rqt(filename=_PLUGIN, settings_filename=f"dense_armor_ros_{curves[0].split('/')[-2]}")
    return int(rqt.main(standalone=_PLUGIN, plugin_argument_provider=Plot.add_arguments) or 0)
