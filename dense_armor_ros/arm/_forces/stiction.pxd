cimport cython
from libc cimport math

cdef double _SERVO_DRIFT_TIME, _FOLLOW_FREE, _FOLLOW_TOUCHED

@cython.locals(
    limit="const double[:]", widest="const double[:]", rest=double[:],
    own=double, before=double, most=double,
)
cpdef less_stiction(
    const double[:] residual, double[:] held, stiction, double step, bint touched, double fade
)
