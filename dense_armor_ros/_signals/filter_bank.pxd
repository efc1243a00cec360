cimport cython
from libc cimport math

cdef double _SLOPE_SMOOTHING, _STEPS_PER_E_FOLD
cdef Py_ssize_t OF_POSITION, OF_VELOCITY

cdef class FilterBank:
    cdef double[:] velocity, slope, _raw_slope
    cdef double[:, :] _signals
    cdef double[:] _time_constants, _gains
    cdef Py_ssize_t[:] _sources, _outputs
    cdef double _step_of_gains

    @cython.locals(
        row=Py_ssize_t, source=Py_ssize_t, stage=Py_ssize_t,
        gain=double, slope=double, signals=double[:, :],
    )
    cpdef advance(
        self, double step, const double[:] travel, const double[:] velocity, bint derivable,
        double[:, :] out,
    )
