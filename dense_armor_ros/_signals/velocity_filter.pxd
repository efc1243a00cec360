cimport cython
from libc cimport math

cdef double _GLITCH_JUMP, _GLITCH_ACCELERATION, _DERIVED_LAG, _LEAD, _CREEP_SPEED, _CREEP_MEMORY

cdef class VelocityFilter:
    cdef double[:] _recent_speed
    cdef double _top_speed

    cpdef derive(
        self, double[:] velocity, const double[:] before, const double[:] travel, double step,
        bint smooth,
    )
    cpdef remove_glitches(
        self, double[:] velocity, const double[:] before, const double[:] travel, double step
    )

    @cython.locals(own=double, lead=double, confirmed=double, gate=double)
    cpdef gate_standstill(
        self, double[:] velocity, double[:, :] accelerations, const double[:] slope, double step
    )
