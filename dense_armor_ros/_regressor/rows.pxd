cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion, Prediction

cdef double SHARP_SPEED, SOFT_SPEED
cdef Py_ssize_t _LAGGING_FILTER, _ONE, _ANGLE, _VELOCITY, _SPEED, _ACCELERATION, _DIRECTION
cdef Py_ssize_t _SOFT_DIRECTION, _GEAR_TRAVEL, _PRESLIDING_TRAVEL, _URDF_LOAD, _LAGGING_TORQUE
cdef Py_ssize_t _HELD_LOAD

cdef class RowWriter:
    cdef object _robot, _imu_bias, _weight, _compensated_load
    cdef const double[::1] _of_urdf, _middle, _has_stops
    cdef const double[:, :] _load_to_link
    cdef const Py_ssize_t[::1] _starts
    cdef const Py_ssize_t[:, ::1] _factors
    cdef Py_ssize_t _tip, _load, _filter_mix, _coupling, _counterbalance, _bearing_joint
    cdef Py_ssize_t _rotor, _coulomb, _load_friction, _holding
    cdef bint _load_has_own_gravity
    cdef list _coupled

    @cython.locals(rows=double[:, ::1], sample=Prediction)
    cpdef Prediction write(self, Motion motion)

    @cython.locals(
        rows=double[:, ::1], gain=double[::1], urdf="const double[:]", of_load=double,
        sizes=double, slope=double, loss=double, row=Py_ssize_t, motion=Motion,
    )
    cpdef through_gears(self, Prediction sample, const double[:] parameters)

    @cython.locals(
        external=double[::1], urdf="const double[:]", standing="const double[:]", kept=double,
        loss=double, own=double, effort=double, row=Py_ssize_t,
    )
    cpdef behind_gears(
        self, const double[:] residual, const double[:, :] rows, Prediction sample,
        const double[:] parameters,
    )

    @cython.locals(links="const double[:, :]", change="const double[:]")
    cpdef add_acceleration(self, double[:, ::1] rows, position, acceleration)

    @cython.locals(row=Py_ssize_t, harmonic=Py_ssize_t, count=Py_ssize_t)
    cdef _write_counterbalance(self, double[:, ::1] rows, double angle)

    @cython.locals(row=Py_ssize_t, value=double, load_to_link="const double[:, :]")
    cdef _add_bodies(self, double[:, ::1] rows, const double[:, :] links)

    @cython.locals(row=Py_ssize_t, value=double, urdf=double, of_urdf="const double[::1]")
    cdef _write_mix(
        self, double[:, ::1] rows, double[::1] torque, const double[:, :] accelerations,
        const double[:, :] inertia,
    )

    @cython.locals(
        signals=double[::1], product=double,
        position="const double[:]", velocity="const double[:]",
        accelerations="const double[:, :]", hysteresis="const double[:, :]",
    )
    cdef _write_joints(
        self, double[:, ::1] rows, double[::1] torque, Motion motion, const double[:, :] inertia
    )

    @cython.locals(start=Py_ssize_t, row=Py_ssize_t, last=Py_ssize_t)
    cdef _write_coupling(self, double[:, ::1] rows)
