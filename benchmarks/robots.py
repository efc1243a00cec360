"""Made-up arms of any length."""

from collections.abc import Sequence


def chain(joints: int | Sequence[str], mass: float = 20.0, effort: float = 100.0) -> str:
    """Return the URDF of a 1.3 m arm that tapers, given its joints' number or their types."""
    kinds = ["revolute"] * joints if isinstance(joints, int) else joints
    count = len(kinds)
    parts = ['<link name="link0"/>']
    length = 1.3 / count
    for index, kind in enumerate(kinds, 1):
        taper = 1.75 - 1.5 * index / count
        weight = mass / count * taper
        reach = 0.2 if kind == "prismatic" else 2.0
        inertia = weight * (length**2 / 12 + 0.002)
        axis = "0 0 1" if index == 1 or (index > 3 and index % 2 == 0) else "0 1 0"
        bend = 1.0 if axis == "0 1 0" else 0.0  # arms work bent; straight is singular
        parts.append(f"""
  <joint name="joint{index}" type="{kind}">
    <parent link="link{index - 1}"/><child link="link{index}"/>
    <origin xyz="{0.2 * length} 0 {length * (index > 1)}" rpy="0 {bend} 0"/><axis xyz="{axis}"/>
    <limit lower="{-reach}" upper="{reach}" velocity="{reach}" effort="{effort * taper}"/>
  </joint>
  <link name="link{index}">
    <visual><geometry><mesh filename="package://absent/link.stl"/></geometry></visual>
    <inertial>
      <mass value="{weight}"/><origin xyz="0.02 0.01 {length / 2}"/>
      <inertia ixx="{inertia}" iyy="{inertia}" izz="{0.004 * weight}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>""")
    return f"""<robot name="chain">{"".join(parts)}
  <link name="tool0"/>
  <joint name="flange" type="fixed">
    <parent link="link{count}"/><child link="tool0"/><origin xyz="0 0 {length}"/>
  </joint>
</robot>"""
