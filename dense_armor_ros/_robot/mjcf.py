"""Turn a MuJoCo model into a URDF, so that all else needs to know only the one format.

MuJoCo compiles the file. Each body and each named site becomes a link. A joint's armature, damping
and friction go into its `<dynamics>`. Whatever hangs on a free or a ball joint is no arm.
"""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from dense_armor_ros._common.text import how_to_install

_SLIDE, _HINGE = 2, 3  # of mjtJoint
_OF_JOINTS = 2  # of mjtEq
_ON_JOINT = 0  # of mjtTrn
_DRIVE = {"armature": "dof_armature", "damping": "dof_damping", "friction": "dof_frictionloss"}


def urdf_of(text: str, path: Path | None) -> str:
    """Return the URDF's text. Raise ValueError if there is none. Includes are beside `path`."""
    if importlib.util.find_spec("mujoco") is None:
        raise ValueError(f"is for MuJoCo, which is missing. {how_to_install('mujoco', '[data]')}")
    import mujoco

    try:
        if path and path.suffix == ".xml":  # MuJoCo reads no other file as XML
            spec = mujoco.MjSpec.from_file(str(path))
        else:
            spec = mujoco.MjSpec.from_string(text)
            spec.modelfiledir = str(path.parent) if path else ""
        _remove_needless_assets(spec)
        model = spec.compile()
    except ValueError as error:
        raise ValueError(f"is not valid for MuJoCo: {' '.join(str(error).split())}") from None
    robot = _Converter(model, spec.modelname).robot
    indent(robot)
    return tostring(robot, encoding="unicode") + "\n"


def _remove_needless_assets(spec: Any) -> None:
    """Keep only the shapes that give a moving body its mass, since files may not be at hand."""
    needed = set()
    first_group, last_group = spec.compiler.inertiagrouprange
    for body in spec.bodies:
        chain = [body]
        while chain[-1].parent is not None:
            chain.append(chain[-1].parent)
        kinds = {joint.type.name for each in chain for joint in each.joints}
        is_arm = bool(kinds) and kinds <= {"mjJNT_HINGE", "mjJNT_SLIDE"}
        from_shapes = not body.explicitinertial or spec.compiler.inertiafromgeom == 1
        for geom in list(body.geoms):
            counts = from_shapes and first_group <= geom.group <= last_group
            has_mass = counts and (geom.density if np.isnan(geom.mass) else geom.mass) > 0.0
            geom.material = ""
            if (geom.meshname or geom.hfieldname) and not (is_arm and has_mass):
                spec.delete(geom)
            else:
                needed.add(geom.meshname)
        if kinds and not is_arm:
            body.explicitinertial, body.mass, body.inertia, body.ipos = True, 1.0, [1] * 3, [0] * 3
    for each in (*spec.sites, *spec.tendons):
        each.material = ""
    meshes = [mesh for mesh in spec.meshes if (mesh.name or Path(mesh.file).stem) not in needed]
    for mesh in spec.meshes:
        mesh.material = ""
    others = spec.textures, spec.materials, spec.hfields, spec.skins, spec.pairs, spec.sensors
    for element in [*meshes, *(each for kind in others for each in kind)]:
        spec.delete(element)


class _Converter:
    def __init__(self, model: Any, name: str) -> None:
        self._model = model
        self.robot = Element("robot", name=name)
        self._links: dict[int, str] = {0: "world"}
        SubElement(self.robot, "link", name="world")
        for body in range(1, model.nbody):
            joints = model.body_jntadr[body] + np.arange(model.body_jntnum[body])
            has_one_axis = np.isin(model.jnt_type[joints], (_SLIDE, _HINGE)).all()
            if has_one_axis and model.body_parentid[body] in self._links:
                self._add_body(body, joints.tolist())
        for site in map(model.site, range(model.nsite)):
            if site.name and (parent := self._links.get(site.bodyid[0])):
                link = site.name + "_site" * (site.name in self._links.values())
                SubElement(self.robot, "link", name=link)
                self._join(f"{link}_fixed", "fixed", parent, link, _pose(site.pos, site.quat))

    def _add_body(self, index: int, joints: list[int]) -> None:
        """A URDF's joint is at its link's origin, and has no `ref`; others get a link between."""
        body = self._model.body(index)
        name = self._links[index] = body.name or f"body_{index}"
        parent = self._links[body.parentid[0]]
        pose = _pose(body.pos, body.quat)
        for joint in map(self._model.joint, joints):
            is_last = joint.id == joints[-1] and not joint.pos.any()
            child = name if is_last else f"{name}_axis_{joint.id}"
            twist = np.roll(np.r_[joint.axis, 0, 0, 0], 3 * _turns(joint))
            origin = pose * pin.SE3(np.eye(3), joint.pos) * pin.exp6(-joint.qpos0[0] * twist)
            self._add_joint(joint, parent, child, origin)
            if not is_last:
                SubElement(self.robot, "link", name=child)
            parent, pose = child, pin.SE3(np.eye(3), -joint.pos)
        if parent != name:
            self._join(f"{name}_fixed", "fixed", parent, name, pose)
        inertial = SubElement(SubElement(self.robot, "link", name=name), "inertial")
        _add_origin(inertial, _pose(body.ipos, body.iquat))
        SubElement(inertial, "mass", value=_words(body.mass))
        moments = dict(zip(("ixx", "iyy", "izz"), map(_words, body.inertia), strict=True))
        SubElement(inertial, "inertia", moments, ixy="0", ixz="0", iyz="0")

    def _add_joint(self, joint: Any, parent: str, child: str, origin: pin.SE3) -> None:
        model = self._model
        limited = model.jnt_limited[joint.id]
        kind = ("revolute" if limited else "continuous") if _turns(joint) else "prismatic"
        element = self._join(_name(joint), kind, parent, child, origin)
        SubElement(element, "axis", xyz=_words(joint.axis))
        lower, upper = map(_words, joint.range)
        effort = _words(_effort_limit(model, joint.id))
        SubElement(element, "limit", lower=lower, upper=upper, effort=effort, velocity="0")
        drive = {key: _words(getattr(model, own)[joint.dofadr[0]]) for key, own in _DRIVE.items()}
        SubElement(element, "dynamics", drive)
        for equality in map(model.equality, range(model.neq)):
            follows = equality.type[0] == _OF_JOINTS and equality.obj1id[0] == joint.id
            if follows and equality.active0[0] and (leader := equality.obj2id[0]) >= 0:
                SubElement(element, "mimic", joint=_name(model.joint(leader)))

    def _join(self, name: str, kind: str, parent: str, child: str, origin: pin.SE3) -> Element:
        element = SubElement(self.robot, "joint", name=name, type=kind)
        SubElement(element, "parent", link=parent)
        SubElement(element, "child", link=child)
        _add_origin(element, origin)
        return element


def _effort_limit(model: Any, joint: int) -> float:
    """Return the joint's own limit, or that of its actuator, or 0 if neither has one."""
    limits = [model.jnt_actfrcrange[joint, 1]]
    for actuator in map(model.actuator, range(model.nu)):
        if actuator.trntype[0] == _ON_JOINT and actuator.trnid[0] == joint:
            is_motor = not actuator.biastype[0]
            by_control = is_motor * actuator.ctrlrange[1] * actuator.gainprm[0]
            limits.append(abs(actuator.gear[0]) * (actuator.forcerange[1] or by_control))
    return float(min((each for each in limits if each > 0.0), default=0.0))


def _turns(joint: Any) -> bool:
    return bool(joint.type[0] == _HINGE)


def _name(joint: Any) -> str:
    return str(joint.name or f"joint_{joint.id}")


def _pose(position: Any, quaternion: Any) -> pin.SE3:
    return pin.XYZQUATToSE3(np.r_[position, np.roll(quaternion, -1)])


def _add_origin(parent: Element, pose: pin.SE3) -> None:
    angles = pin.rpy.matrixToRpy(pose.rotation)
    SubElement(parent, "origin", xyz=_words(pose.translation), rpy=_words(angles))


def _words(values: ArrayLike) -> str:
    return " ".join(f"{value:.15g}" for value in np.ravel(values))
