cimport cython
from libc cimport math

from dense_armor_ros.arm._signals.motion cimport Motion, Prediction

cdef double _TURNING_SHARE, _NOISE_KNOWN_AFTER, _GAIN_ERROR, BREAKAWAY_SPEED, SHARP_SPEED
cdef Py_ssize_t DRIVE_TERMS


cdef class WrenchNoise:
    cdef object _speed
    cdef const double[:] _expected, _limit, _holding
    cdef const double[:, :] _weights, _of_detection
    cdef bint _is_young

    @cython.locals(
        motion=Motion, terms="const double[:, :]", variance=double[:], result=object,
        beyond_noise=double, j=Py_ssize_t,
    )
    cpdef of(self, Prediction sample, const double[:] residual)

    @cython.locals(
        own=double, of_detection=double, of_acceleration=double, sooner=double, term=Py_ssize_t
    )
    cdef double _learned(self, Py_ssize_t j, const double[:, :] terms, double activity) except? -1

    @cython.locals(
        velocity=double, held=double, turning=double, turned=double, unlearned=double,
        creeping=double,
    )
    cdef double _of_friction(self, Py_ssize_t j, Motion motion, double beyond_noise) except? -1
