"""Packaging, for both colcon and pip."""

from glob import glob

from setuptools import find_packages, setup

NAME = "dense_armor_ros"
ROS_MESSAGES = ["diagnostic-msgs", "geometry-msgs", "sensor-msgs", "std-srvs", "trajectory-msgs"]

setup(
    name=NAME,
    version="0.1.0",
    description="Learns a robot arm's true joint torques while it works",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={
        NAME: ["py.typed"],
        f"{NAME}._robot": ["panda.urdf"],
        f"{NAME}._export": ["header.hpp.in"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*.yaml")),
    ],
    install_requires=["matplotlib", "numpy", "pin", "pyyaml", "rich", "rosbags", "scipy"],
    extras_require={
        # Community builds of ROS 2 Kilted. Never install them beside a distribution's own.
        "ros": ["ros-rclpy[fastrtps]==9.1.2", *(f"ros-{name}==5.5.1" for name in ROS_MESSAGES)],
        "tune": ["jax"],
        "test": ["hypothesis", "psutil", "pytest<9"],
    },
    entry_points={
        "console_scripts": [
            f"torque_learner = {NAME}._nodes.main:torque_learner",
            f"synthetic_arm = {NAME}._nodes.main:synthetic_arm",
            f"torques = {NAME}._cli.main:main",
        ]
    },
    zip_safe=False,
)
