"""Where the first release defined `Payload`. Its pickles name this module."""

from dense_armor_ros.arm._payload import Payload

__all__ = ["Payload"]
