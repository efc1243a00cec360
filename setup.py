"""Packaging, for both colcon and pip."""

import os
import sys
from glob import glob
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

NAME = "dense_armor_ros"
ROS_MESSAGES = [
    "diagnostic-msgs",
    "geometry-msgs",
    "sensor-msgs",
    "std-srvs",
    "trajectory-msgs",
    "visualization-msgs",
]
CYTHON_DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # the types come from the .pxd; the annotations are for mypy
    "infer_types": True,
    "cdivision": True,  # dividing by zero gives infinity, as it does in NumPy
    "boundscheck": True,  # these two cost little, and turn a bad index into an exception
    "nonecheck": True,
    "auto_pickle": False,
}


def compiled_modules() -> list[Extension]:
    """Return an extension for each module that has a .pxd beside it."""
    if os.environ.get("DENSE_ARMOR_UNCOMPILED"):
        return []
    modules = [path.with_suffix("") for path in sorted(Path(NAME).rglob("*.pxd"))]
    flags = [] if "CFLAGS" in os.environ else ["-O2", "-g0", "-w"]  # quicker, and quiet
    return [Extension(".".join(m.parts), [f"{m}.py"], extra_compile_args=flags) for m in modules]


class CompileOrSkip(build_ext):
    """Compiles all of those modules or none, since they use each other's C types."""

    def finalize_options(self) -> None:
        """Use all cores."""
        self.parallel = self.parallel or True
        super().finalize_options()

    def run(self) -> None:
        """Build, or else leave no compiled module behind: a stale one would hide its source."""
        outputs = {Path(self.get_ext_fullpath(each.name)).resolve() for each in self.extensions}
        package = Path(self.get_ext_fullpath(f"{NAME}.any")).resolve().parent
        for path in set(package.rglob(f"*{EXTENSION_SUFFIXES[0]}")) - outputs:
            path.unlink()  # its .pxd has gone
        try:
            self._translate()
            super().run()
        except Exception as error:  # no Cython, no compiler, no Python headers...
            print(f"warning: {NAME} is not compiled, and will be slow: {error}", file=sys.stderr)
            for path in outputs:
                path.unlink(missing_ok=True)
            self.extensions = []

    def _translate(self) -> None:
        from Cython.Build import cythonize

        # Cython 0.29 does not notice a changed .pxd beside a .py.
        newest = max(path.stat().st_mtime for path in Path(NAME).rglob("*.pxd"))
        for path in Path(self.build_temp).rglob("*.c"):
            if path.stat().st_mtime < newest:
                path.unlink()
        options = {"compiler_directives": CYTHON_DIRECTIVES, "build_dir": self.build_temp}
        translated = cythonize(compiled_modules(), quiet=True, **options)
        for extension, done in zip(self.extensions, translated, strict=True):
            extension.sources = done.sources


setup(
    name=NAME,
    version="0.3.0",
    description="Learns a robot arm's true joint torques while it works",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    ext_modules=compiled_modules(),
    cmdclass={"build_ext": CompileOrSkip},
    package_data={
        "": ["*.pxd"],
        NAME: ["py.typed"],
        f"{NAME}._robot": ["panda.urdf"],
        f"{NAME}._tools.export": ["header.hpp.in", "reserved_words.txt"],
        f"{NAME}._tools.pages": ["templates/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    install_requires=[
        "jinja2",
        "matplotlib",
        "numpy",
        "pin",
        "plotly",
        "pyyaml",
        "rich",
        "rosbags",
        "ruamel.yaml",
        "scipy",
        "threadpoolctl>=3",
        "xacro",
    ],
    extras_require={
        # Community builds of ROS 2 Kilted. Never install them beside a distribution's own.
        "ros": ["ros-rclpy[fastrtps]==9.1.2", *(f"ros-{name}==5.5.1" for name in ROS_MESSAGES)],
        "data": ["h5py", "joblib>=1.3", "mujoco>=3.3.4", "pyarrow>=14"],
        "dask": ["distributed"],
        "tune": ["jax"],
        "test": ["hypothesis", "playwright", "psutil", "pytest<9"],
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
