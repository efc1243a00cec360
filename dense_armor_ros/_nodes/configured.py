"""A node whose parameters follow from declared settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from dense_armor_ros._declare import Spec
from dense_armor_ros._params_file import read_params, without_ros_own
from dense_armor_ros._settings import read_values
from dense_armor_ros.errors import Error

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class ConfiguredNode(Node):
    """Reads its parameter files strictly. A `-p` argument wins over them.

    Attributes:
        given: The parameters that the user set, as typed.
        failure: An error that ends the process, once a callback has met one.
    """

    def __init__(self, name: str, files: Sequence[str]) -> None:
        """Start the node and gather its parameters."""
        super().__init__(name)
        self.failure: Error | None = None
        given: dict[str, Any] = {}
        for file in files:
            given |= read_params(file, self.get_name(), self.get_namespace())
        given |= {key: option.value for key, option in self._parameter_overrides.items()}
        switch = {"use_sim_time": given.get("use_sim_time", False)}
        self.sim_time = read_values({"use_sim_time": Spec(False, "")}, switch)["use_sim_time"]
        self.set_parameters([Parameter("use_sim_time", value=self.sim_time)])
        self.given = without_ros_own(given)

    def declare(self, declared: Mapping[str, Spec], values: Mapping[str, Any]) -> None:
        """Declare each setting. Typing is dynamic, so that `1` and `1e-3` pass for numbers."""
        for name, spec in declared.items():
            descriptor = ParameterDescriptor(
                description=spec.doc,
                additional_constraints=spec.limits,
                read_only=not spec.live,
                dynamic_typing=True,
            )
            value = list(values[name]) if isinstance(values[name], tuple) else values[name]
            self.declare_parameter(name, value, descriptor, ignore_override=True)

    def close(self) -> None:
        """Finish what must be finished before the process ends."""
