cimport cython
from libc cimport math

from dense_armor_ros.arm._signals.motion cimport Motion, Prediction

cdef double _TURNING_SHARE, _GAIN_ERROR, BREAKAWAY_SPEED, SHARP_SPEED


cdef class WrenchNoise:
    cdef object _speed
    cdef const double[:] _expected, _limit, _holding
    cdef const double[:, :] _weights

    @cython.locals(
        motion=Motion, terms="const double[:, :]", variance=double[:], result=object,
        beyond_noise=double, j=Py_ssize_t, term=Py_ssize_t,
    )
    cpdef of(self, Prediction sample, const double[:] residual)


    @cython.locals(
        velocity=double, held=double, turning=double, turned=double, unlearned=double,
        creeping=double,
    )
    cdef double _of_friction(self, Py_ssize_t j, Motion motion, double beyond_noise) except? -1
