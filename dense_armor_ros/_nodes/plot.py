"""Open rqt_plot with curves on it: `python -m dense_armor_ros._nodes.plot CURVE...`.

Ctrl-C ends this process at once. rqt's own handler closes its window, which aborts if the signal
comes twice, as it can under `ros2 launch`, and is lost while rqt is still starting.
"""

import os
import signal
import sys
import threading


def _exit_on_ctrl_c() -> None:
    signal.sigwait({signal.SIGINT})
    os._exit(0)


def main() -> None:
    """Take the signal before any library starts a thread, and then show the curves."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    threading.Thread(target=_exit_on_ctrl_c, daemon=True).start()
    os.nice(10)  # redrawing takes all the processor it can get
    from dense_armor_ros._nodes.plot_window import show

    sys.exit(show(sys.argv[1:]))


if __name__ == "__main__":
    main()
