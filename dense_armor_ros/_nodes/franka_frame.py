"""Start RViz on a Franka: `python -m dense_armor_ros._nodes.franka_frame LEARNER rviz2 ...`.

The bundled model serves all of Franka's arms, so only the joint states tell whether the root in tf
is `panda_link0` or, say, `fr3_link0`. This waits for them, and puts that name after RViz's `-f`.
"""

import os
import signal
import sys

import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState


def main() -> None:
    """Wait for the learner's first prediction, and become RViz."""
    learner, *command = sys.argv[1:]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    node = rclpy.create_node(f"_rviz_frame_{os.getpid()}")
    heard: list[JointState] = []
    node.create_subscription(JointState, f"{learner}/predicted", heard.append, 1)
    print("RViz opens once joint states come", flush=True)
    while not heard:
        rclpy.spin_once(node, timeout_sec=0.1)
    rclpy.try_shutdown()
    frame = command.index("-f") + 1
    command[frame] = command[frame].replace("panda_", heard[0].name[0].rpartition("joint")[0])
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
