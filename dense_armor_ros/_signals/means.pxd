cimport cython

cdef double LONGEST_STEP, WINDOW

cdef class Means:
    cdef object _robot, _position, _sums
    cdef double[:] _typed_sums
    cdef double _time, _start, _times
    cdef long _count
    cdef bint _follows

    @cython.locals(unwrapped="const double[:]", joints=Py_ssize_t)
    cpdef add(self, double time, position, const double[:] value)

    cdef _next_window(self, double time)
