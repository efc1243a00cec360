cimport cython

cdef int _MEMORY
cdef double _ROUNDING, _SHORTEST_STEP, _VELOCITY_NOISE

cdef class StepEstimator:
    cdef int _count
    cdef double _period, _jitter, _jitter_at_speed, _shared, _scatter

    @cython.locals(
        speed=double, along=double, distance=double, velocity=double, step=double, across=double,
    )
    cpdef double step(
        self, double stamped, const double[:] travel, const double[:] before, const double[:] after
    ) except? -1
