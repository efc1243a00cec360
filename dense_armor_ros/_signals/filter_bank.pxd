cimport cython
from libc cimport math

cdef double _SLOPE_SMOOTHING, _STEPS_PER_E_FOLD
cdef Py_ssize_t OF_POSITION, OF_VELOCITY

cdef class FilterBank:
    cdef double[:] velocity, slope, _raw_slope
    cdef double[:, :] _signals
    cdef list _chains

    @cython.locals(
        row=Py_ssize_t, source=Py_ssize_t, stage=Py_ssize_t,
        time_constants=tuple, time_constant=double, slope=double, signals=double[:, :],
    )
    cpdef advance(
        self, double step, const double[:] travel, const double[:] velocity, bint derivable,
        double[:, :] out,
    )
