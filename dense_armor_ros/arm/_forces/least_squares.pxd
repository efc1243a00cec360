cimport cython
from libc cimport math
from libc cimport math

cdef double DAMPING, LEVER

@cython.locals(
    table=double[:, ::1], out=double[:, ::1], pivot=double, factor=double, variance=double,
    value=double, joints=Py_ssize_t,
)
cpdef solve_wrench(
    const double[:, :] jacobian, const double[:] residual, const double[:, :] covariance,
    const double[:] noise, double usual_force,
)
