"""Tell whether the modules with a .pxd beside them run as compiled code. It is all or none."""

from dense_armor_ros._signals import steps

COMPILED = not steps.__file__.endswith(".py")

NOT_COMPILED = (
    "the package was installed without its compiled modules, so a sample takes about 25 times as "
    "long. That is enough for 50 Hz. For more, install cython3, python3-dev and gcc, and build "
    "again, or set max_rate"
)
