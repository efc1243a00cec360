cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion

cdef double _AT_REST, _IN_MOTION, _STEADY_TIME, _SERVO_DRIFT_TIME, _FOLLOW_FREE, _FOLLOW_TOUCHED
cdef double SHARP_SPEED, SETTLING_TIME

cdef class Smoother:
    cdef readonly object smoothed, held, direction
    cdef double[::1] _once, _smoothed, _held, _direction, _last_mean

    @cython.locals(residual=double[::1], trend=double, within=double)
    cpdef brought_forward(
        self, const double[:] mean, const double[:] latest, const double[:] shares
    )

    @cython.locals(in_motion=double, delay=double, gain=double, direction=double)
    cpdef add(self, const double[:] residual, Motion motion, double step, double wrench_delay)

    @cython.locals(
        limit="const double[:]", widest="const double[:]", rest=double[::1],
        own=double, before=double, most=double,
    )
    cpdef less_stiction(self, stiction, double activity, double step, bint touched)
