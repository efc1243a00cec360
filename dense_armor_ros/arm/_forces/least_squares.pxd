cimport cython
from libc cimport math
from libc cimport math

cdef double DAMPING, LEVER


cdef class WrenchMap:
    cdef double[:, ::1] _table
    cdef double[::1] _variance

    @cython.locals(
        out=double[:, ::1], result=object, value=double, variance=double, factor=double,
        i=Py_ssize_t, j=Py_ssize_t,
    )
    cpdef of(self, const double[:] residual, const double[:] noise)

    @cython.locals(
        table=double[:, ::1], pivot=double, factor=double, joints=Py_ssize_t,
        i=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t,
    )
    cdef _solve(self, const double[:, :] jacobian)

    @cython.locals(table=double[:, ::1], variance=double, i=Py_ssize_t, j=Py_ssize_t, k=Py_ssize_t)
    cdef _set_variance(self, const double[:, :] covariance, double usual_force)
