cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion

cdef double _TURN, _CORNER_RATE, _SLIDING, _LARGEST_GAIN, _SPIKE, _PASS_GAIN


cdef class JointSums:
    cdef readonly object centre, usual_error, ripple, travel, friction, passes, by_time
    cdef readonly object speed_in_second, sliding, agreement, largest_step
    cdef readonly double seconds
    cdef readonly long samples
    cdef readonly bint touched
    cdef double[:] _centre, _usual_error, _speed_in_second, _size, _largest_step
    cdef double[:, :] _by_time, _sliding, _agreement, _slow
    cdef double[:, :, :] _ripple, _travel, _friction, _passes

    @cython.locals(
        position="const double[:]", velocity="const double[:]", j=Py_ssize_t, way=Py_ssize_t,
        energy=double, own=double, speed=double, turns=double, fast=double,
    )
    cpdef add(
        self, Motion motion, const double[:] torque, const double[:] residual,
        const double[:] predicted_ripple, double step, bint touched,
    )

    @cython.locals(bins=Py_ssize_t, place=Py_ssize_t, j=Py_ssize_t)
    cdef _add_by_time(self, const double[:] residual, const double[:] velocity, double step)

    @cython.locals(bins=Py_ssize_t, place=Py_ssize_t, fast=double, largest=double)
    cdef double _add_ripple(
        self, Py_ssize_t j, Py_ssize_t way, double turns, double residual, double travel
    ) except? -1

    @cython.locals(bins=Py_ssize_t, place=Py_ssize_t, share=double, before=double, most=double, change=double)
    cdef _add_friction(self, Py_ssize_t j, Py_ssize_t way, double turns, double friction, double travel)
