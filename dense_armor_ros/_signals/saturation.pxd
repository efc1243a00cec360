cimport cython

from dense_armor_ros._signals.motion cimport Motion, Prediction

cdef double _RUN, _PROOF, _DOUBT, _STUCK_TIME, _STUCK_TRAVEL


cdef class Saturation:
    cdef readonly object extremes, levels, stuck_at
    cdef readonly bint active
    cdef double[:, :] _extremes, _levels
    cdef double[:] _before, _repeats, _first_torque, _first_position, _first_age
    cdef double[:] _stuck_at, _is_stuck
    cdef const double[:] _unit

    @cython.locals(
        values="const double[:]", urdf="const double[:]", torque="const double[:]", motion=Motion,
        changed=Py_ssize_t, side=Py_ssize_t, at_extreme=bint, suspect=bint,
    )
    cpdef tuple uncensored(self, Prediction sample, effort)

    cdef bint _has_stuck(self, Py_ssize_t j, Motion motion, double urdf) except -1

    cdef tuple _without(self, joints, sample, effort)
