"""Learn a robot arm's true joint torques while it works.

The public modules are `arm`, `checkpoint`, `datasets`, `errors`, `linear` and `optim`.
None of them imports ROS or JAX.
"""

__version__ = "0.3.0"
