cimport cython
from libc cimport math

cdef double _TURNING_SHARE, _NOISE_KNOWN_AFTER, _GAIN_ERROR, BREAKAWAY_SPEED, SHARP_SPEED
cdef Py_ssize_t DETECTION, DRIVE_TERMS

cpdef wrench_noise(model, sample, residual, Py_ssize_t purpose)

@cython.locals(
    terms="const double[:, :]", weights="const double[:, :, :]", variance=double[:],
    activity=double, sooner=double, own=double, of_detection=double, of_acceleration=double,
    is_young=bint, j=Py_ssize_t, term=Py_ssize_t, result=object,
)
cdef _learned_noise(model, sample, Py_ssize_t purpose)

@cython.locals(
    expected="const double[:]", limit="const double[:]", holding="const double[:]",
    velocity="const double[:]", hysteresis="const double[:, :]",
    beyond_noise=double, held=double, turning=double, unlearned=double,
    creeping=double, j=Py_ssize_t,
)
cdef _add_gain_and_friction(double[:] variance, model, sample, const double[:] residual)
