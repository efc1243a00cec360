cimport cython

cdef class DeadBand:
    cdef readonly object width, zeros
    cdef readonly long long samples
    cdef double[:] _typed_width

    @cython.locals(values="const double[:]")
    cpdef tuple uncensored(self, sample, effort)
