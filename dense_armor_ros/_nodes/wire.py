"""Read and write serialized `JointState` messages.

Building and unpacking message objects costs more than a prediction, and between two samples only
the stamp and the numbers change. The layout is little-endian CDR: four bytes that say so; the
stamp; `frame_id`; the names; then three arrays. Each string and array starts with its length,
and each value is aligned to its own size, counted from the fifth byte.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.message import Message

STAMP = struct.Struct("<iI")
_LENGTH = struct.Struct("<I")
_LITTLE_ENDIAN = b"\0\1"
_START = 12  # of frame_id
_FLOAT = np.dtype("<f8")
_NONE = np.zeros(0)


class Reader:
    """Remembers the names of the last message.

    Attributes:
        stamp: That message's stamp, as its eight bytes.
    """

    def __init__(self) -> None:
        """Start with no names."""
        self._text = b"\xff" * 4
        self._names = list[str]()
        self.stamp = bytes(8)

    def read(self, data: bytes, arrival: float) -> Message:
        """Unpack a message. Raise ValueError, RuntimeError or struct.error if it is malformed."""
        if not data.startswith(_LITTLE_ENDIAN):
            data = serialize_message(deserialize_message(data, JointState))
        if not data.startswith(self._text, _START):
            self._read_names(data)
        offset = _START + len(self._text)
        arrays = []
        for _ in range(3):
            (count,) = _LENGTH.unpack_from(data, offset)
            offset += 4
            if count:
                offset += (4 - offset) % 8
            arrays.append(np.frombuffer(data, _FLOAT, count, offset) if count else _NONE)
            offset += 8 * count
        self.stamp = data[4:_START]
        seconds, nanoseconds = STAMP.unpack(self.stamp)
        stamp = seconds + 1e-9 * nanoseconds
        (position, velocity, effort) = arrays
        return Message(stamp, arrival, self._names, position, velocity, effort)

    def _read_names(self, data: bytes) -> None:
        _, offset = _string(data, _START)
        (count,) = _LENGTH.unpack_from(data, offset)
        offset = offset + 4
        names = []
        for _ in range(count):
            name, offset = _string(data, offset)
            names.append(name)
        self._text = data[_START:offset]
        self._names = names


class Writer:
    """Serializes efforts under fixed names."""

    def __init__(self, names: Sequence[str]) -> None:
        """Lay out all that comes between the stamp and the efforts."""
        self.names = names
        count = _LENGTH.pack(len(names))
        text = _packed("") + count + b"".join(map(_packed, names))
        lengths = _LENGTH.pack(0) * 2 + count
        self._between = text + lengths + bytes((4 - _START - len(text) - len(lengths)) % 8)

    def write(self, stamp: bytes, effort: Vector) -> bytes:
        """Return a message with that stamp and those efforts."""
        return b"".join((_LITTLE_ENDIAN, b"\0\0", stamp, self._between, effort.tobytes()))


def _packed(text: str) -> bytes:
    data = text.encode() + b"\0"
    return _LENGTH.pack(len(data)) + data + bytes(-len(data) % 4)


def _string(data: bytes, offset: int) -> tuple[str, int]:
    """Return the string at `offset`, and the aligned offset after it."""
    end = offset + 4 + _LENGTH.unpack_from(data, offset)[0]
    return data[offset + 4 : end - 1].decode(errors="replace"), end + -end % 4
