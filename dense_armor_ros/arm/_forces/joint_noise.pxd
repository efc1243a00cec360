cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion, Prediction

cdef double _TURNING_SHARE, _GAIN_ERROR, _STICTION_ERROR, BREAKAWAY_SPEED, SHARP_SPEED
cdef Py_ssize_t DRIVE_TERMS

cdef double[:, ::1] _terms(Prediction sample, speed_limit) except *
cdef double _sooner(Motion motion) except? -1

cdef class ContactNoise:
    cdef readonly object model, smoothness
    cdef double[::1] _smoothness
    cdef object _speed
    cdef const double[:] _expected
    cdef const double[:, :] _weights

    @cython.locals(
        motion=Motion, terms="const double[:, :]", variance=double[::1], result=object,
        sooner=double, of_drives=double, sticking=double, j=Py_ssize_t, term=Py_ssize_t,
    )
    cpdef of(self, Prediction sample, double common)


cdef class WrenchNoise:
    cdef object _speed
    cdef const double[:] _expected, _unlearned, _holding
    cdef const double[:, :] _weights

    @cython.locals(
        motion=Motion, terms="const double[:, :]", variances=double[::1], rows=double[:, ::1],
        variance=double, beyond_noise=double, j=Py_ssize_t, term=Py_ssize_t, axis=Py_ssize_t,
    )
    cpdef wrench(
        self, Prediction sample, const double[:] torque, const double[:, :] mapping,
        const double[:] slow_variance,
    )
    @cython.locals(
        sample=Prediction, gain="const double[:]", terms="const double[:, :]", squares=double,
        torque=double, variance=double, j=Py_ssize_t, term=Py_ssize_t,
    )
    cpdef double most_stddevs(self, object equation, const double[:] residual) except? -1
    @cython.locals(
        velocity=double, held=double, turning=double, turned=double, unlearned=double,
        creeping=double,
    )
    cdef double _of_friction(self, Py_ssize_t j, Motion motion, double beyond_noise) except? -1
