"""The yardstick: a node that only republishes joint states, with pinocchio imported."""

import pinocchio  # noqa: F401  (for its memory)
import rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from dense_armor_ros._nodes.main import fastest_executor


def main() -> None:
    """Echo until killed."""
    rclpy.init()
    node = rclpy.create_node("echo")
    executor = fastest_executor()
    publisher = node.create_publisher(JointState, "~/predicted", 100)
    node.create_subscription(JointState, "joint_states", publisher.publish, qos_profile_sensor_data)
    executor.add_node(node)
    while True:
        executor.spin_once(timeout_sec=0.1)


if __name__ == "__main__":
    main()
