"""The errors that this package raises. Each message names the cause and, where it can, the fix."""

__all__ = [
    "CheckpointError",
    "Error",
    "RecordingError",
    "SampleError",
    "SettingError",
    "UrdfError",
]


class Error(Exception):
    """Base of every error below."""


class SettingError(Error, ValueError):
    """A hyper-parameter, a node parameter or a parameter file is wrong."""


class SampleError(Error, ValueError):
    """A sample, gradient or plan has a wrong shape or value. Nothing was learned from it."""


class UrdfError(Error, ValueError):
    """A URDF is missing, unreadable or describes no fixed-base arm."""


class RecordingError(Error, ValueError):
    """A bag or CSV file cannot be read as joint states."""


class CheckpointError(Error, ValueError):
    """A checkpoint cannot be read or written, or belongs to another robot."""
