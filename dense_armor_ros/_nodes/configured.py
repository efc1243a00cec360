"""A node whose parameters follow from declared settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from dense_armor_ros._common.declare import Spec
from dense_armor_ros._storage.params_file import read_params, without_ros_own
from dense_armor_ros._stream.settings import read_values
from dense_armor_ros.errors import Error, SettingError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_SIM_TIME = "use_sim_time"


class ConfiguredNode(Node):
    """Reads its parameter files strictly. A `-p` argument wins over them.

    Attributes:
        given: The parameters that the user set, as typed.
        failure: An error that ends the process, once a callback has met one.
    """

    def __init__(self, name: str, files: Sequence[str]) -> None:
        """Start the node and gather its parameters."""
        try:
            super().__init__(name, automatically_declare_parameters_from_overrides=True)
            self._gather(files)
        except ParameterException as error:
            raise SettingError(f"bad ROS arguments: {error}") from None
        self.failure: Error | None = None

    def _gather(self, files: Sequence[str]) -> None:
        given: dict[str, Any] = {}
        for file in files:
            given |= read_params(file, self.get_name(), self.get_namespace())
        for key, option in without_ros_own(self.get_parameters_by_prefix("")).items():
            given[key] = option.value
            self.undeclare_parameter(key)  # `declare` gives it its description
        self.given = without_ros_own(given)

        # Declared anew with the files' value as its default, over which a `-p` argument wins.
        switch = {_SIM_TIME: given.get(_SIM_TIME, False)}
        default = read_values({_SIM_TIME: Spec(False, "")}, switch)[_SIM_TIME]
        self.undeclare_parameter(_SIM_TIME)
        self.sim_time = self.declare_parameter(_SIM_TIME, default).value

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
