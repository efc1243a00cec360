cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion, Prediction

cdef double _TURN


cdef class ByAngle:
    cdef const double[:] _centre, _share
    cdef const double[:, :] _doubt
    cdef const double[:, :, :] _waves
    cdef object _motion, _ripple
    cdef bint _binds, _is_empty

    @cython.locals(
        position="const double[:]", hysteresis="const double[:, :]", ripple=double[:],
        j=Py_ssize_t, line=Py_ssize_t,
        angle=double, forward=double, phase=double, cosine=double, sine=double,
    )
    cpdef ripple(self, Motion motion)

    @cython.locals(
        position="const double[:]", before="const double[:]", typed_torque=double[:],
        typed_binding=double[:], j=Py_ssize_t, bins=Py_ssize_t, place=Py_ssize_t,
    )
    cpdef Prediction added_to(self, Prediction sample)

    @cython.locals(urdf="const double[:]", torque="const double[:]", residual=double[:])
    cpdef residual_with_ripple(self, Prediction sample, const double[:] target, const double[:] ripple)

    @cython.locals(turns=double)
    cdef double _turns(self, Py_ssize_t j, double position) except? -1
