"""The launch files, under launch_testing. They need the package built and sourced."""

import importlib.util
import time
import unittest
from pathlib import Path

import pytest

from dense_armor_ros.optim._presets import OPTIMIZERS

HAS_LAUNCH = importlib.util.find_spec("launch_testing") is not None
pytestmark = pytest.mark.skipif(not HAS_LAUNCH, reason="launch_testing is not installed")

if HAS_LAUNCH:
    import launch_testing
    import rclpy
    from ament_index_python import get_package_share_directory
    from diagnostic_msgs.msg import DiagnosticArray
    from launch import LaunchDescription
    from launch.actions import IncludeLaunchDescription
    from sensor_msgs.msg import JointState

    @pytest.mark.launch_test
    @launch_testing.parametrize("optimizer", list(OPTIMIZERS))
    def generate_test_description(optimizer):
        share = Path(get_package_share_directory("dense_armor_ros"))
        arguments = {"params_file": str(share / "config" / f"{optimizer}.yaml")}
        file = str(share / "launch" / "synthetic.launch.py")
        synthetic = IncludeLaunchDescription(file, launch_arguments=arguments.items())
        return LaunchDescription([synthetic, launch_testing.actions.ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_predictions_arrive_from_the_optimizer_of_the_yaml(self, optimizer=None):
        context, predictions, reports = rclpy.Context(), [], []
        rclpy.init(context=context)
        self.addCleanup(context.try_shutdown)
        node = rclpy.create_node("launch_test", context=context)
        executor = rclpy.executors.SingleThreadedExecutor(context=context)
        node.create_subscription(
            JointState, "/synthetic/torque_learner/predicted", predictions.append, 10
        )
        node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 10)
        deadline = time.monotonic() + 60
        while (len(predictions) < 50 or not reports) and time.monotonic() < deadline:
            rclpy.spin_once(node, executor=executor, timeout_sec=0.1)
        self.assertGreaterEqual(len(predictions), 50)
        values = {pair.key: pair.value for status in reports[-1].status for pair in status.values}
        self.assertEqual(values["optimizer"], optimizer)
        self.assertEqual(node.count_publishers("/joint_states"), 0)


if HAS_LAUNCH:

    @launch_testing.post_shutdown_test()
    class TestExit(unittest.TestCase):
        def test_both_nodes_exit_cleanly(self, proc_info):
            self.assertEqual(len(proc_info.process_names()), 2)
            launch_testing.asserts.assertExitCodes(proc_info)
