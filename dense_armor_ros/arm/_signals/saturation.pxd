cimport cython

cdef double _RUN, _PROOF


cdef class Saturation:
    cdef readonly object extremes, levels
    cdef readonly bint active
    cdef double[:, :] _extremes, _levels
    cdef double[:] _before, _repeats, _first_torque
    cdef const double[:] _unit

    @cython.locals(
        values="const double[:]", urdf="const double[:]", torque="const double[:]",
        changed=Py_ssize_t, side=Py_ssize_t, at_extreme=bint, suspect=bint,
    )
    cpdef tuple uncensored(self, sample, effort)

    cdef tuple _without(self, joints, sample, effort)
