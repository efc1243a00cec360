cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion, Prediction
from dense_armor_ros.arm._health.joint_sums cimport JointSums

cdef double _TURN


cdef class ByAngle:
    cdef const double[:] _centre, _share
    cdef const double[:, :] _doubt
    cdef const double[:, :, :] _waves
    cdef object _motion
    cdef double[:] _ripple, _residual
    cdef bint _binds, _is_empty

    @cython.locals(
        position="const double[:]", hysteresis="const double[:, :]", ripple=double[:],
        j=Py_ssize_t, line=Py_ssize_t,
        angle=double, forward=double, phase=double, cosine=double, sine=double,
    )
    cdef _find_ripple(self, Motion motion)

    @cython.locals(
        position="const double[:]", typed_binding=double[:], j=Py_ssize_t, bins=Py_ssize_t,
        place=Py_ssize_t,
    )
    cpdef add_to(self, Prediction sample)

    @cython.locals(error=double, j=Py_ssize_t)
    cpdef add_residual(
        self, Prediction sample, const double[:] target, double step, bint touched, JointSums sums
    )

    @cython.locals(turns=double)
    cdef double _turns(self, Py_ssize_t j, double position) except? -1
