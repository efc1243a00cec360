cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Prediction

cdef double _SETTLING, _MEMORY, _OF_NOISE
cdef Py_ssize_t _KEPT, DRIVE_TERMS

cdef class Aliasing:
    cdef double[:, :, ::1] _kept
    cdef double[::1] _excess
    cdef Py_ssize_t _count
    cdef double _age
    cdef bint _is_present

    @cython.locals(
        urdf="const double[:]", terms="const double[:, :]", weights="const double[:, :]",
        scale=double, rate=double, of_residual=double, of_effort=double, excess=double,
        j=Py_ssize_t, term=Py_ssize_t,
    )
    cpdef add(
        self, const double[:] residual, const double[:] target, Prediction sample, double step,
        object noise,
    )
    cpdef add_to(self, Prediction sample)
    @cython.locals(kept=double[::1], age=Py_ssize_t)
    cdef double _product(self, Py_ssize_t signal, Py_ssize_t j, double value) except? -1
