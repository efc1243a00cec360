cimport cython
from libc cimport math

from dense_armor_ros.arm._signals.motion cimport Motion

cdef double SHARP_SPEED, SOFT_SPEED
cdef Py_ssize_t _LAGGING_FILTER

cdef class RowWriter:
    cdef object _robot, _imu_bias
    cdef const double[::1] _of_urdf, _middle, _has_stops
    cdef const double[:, :] _load_to_link
    cdef const Py_ssize_t[::1] _starts
    cdef const Py_ssize_t[:, ::1] _factors
    cdef Py_ssize_t _tip, _load, _filter_mix, _coupling, _counterbalance, _bearing_joint
    cdef list _coupled

    @cython.locals(
        rows=double[:, ::1], torque=double[::1],
        filtered="const double[:, :]", mass="const double[:, :]",
    )
    cpdef tuple write(self, Motion motion)

    @cython.locals(row=Py_ssize_t, harmonic=Py_ssize_t, count=Py_ssize_t)
    cdef _write_counterbalance(self, double[:, ::1] rows, double angle)

    @cython.locals(
        row=Py_ssize_t, value=double, urdf=double,
        of_urdf="const double[::1]", load_to_link="const double[:, :]",
    )
    cdef _write_rigid_bodies(
        self, double[:, ::1] rows, double[::1] torque, const double[:, :] links,
        const double[:, :] accelerations, const double[:, :] inertia,
    )

    @cython.locals(
        start=Py_ssize_t, signals=double[::1], product=double,
        position="const double[:]", velocity="const double[:]",
        accelerations="const double[:, :]", hysteresis="const double[:, :]",
    )
    cdef _write_joints(
        self, double[:, ::1] rows, double[::1] torque, Motion motion, const double[:, :] inertia
    )
