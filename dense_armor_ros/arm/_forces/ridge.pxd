cimport cython
from libc cimport math

@cython.locals(
    x=double[:, :], out=double[:, :], factor=double[:, :], i=Py_ssize_t,
    precision=double, rest=double,
)
cpdef tuple ridge_fits(
    const double[:, :, :] grams, const double[:, :] pulls, const double[:] precisions
)
