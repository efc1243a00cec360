cimport cython

cdef double LONGEST_STEP, _OUTAGE

cdef class Clock:
    cdef readonly double time, elapsed, period, longest_gap
    cdef readonly long gaps, jumps, unstamped
    cdef readonly object losses
    cdef double _stamp, _arrival, _same_stamp_for
    cdef long long _repeats, _steps

    @cython.locals(step=double, true_step=double)
    cpdef tick(self, double stamp, double arrival)

    cdef _measure(self, double step)
