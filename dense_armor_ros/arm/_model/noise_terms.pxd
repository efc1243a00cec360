cimport cython

from dense_armor_ros._signals.motion cimport Motion, Prediction

cdef double SHARP_SPEED
cdef Py_ssize_t _FLOOR, _MOVING, _STICTION, _SPEED, _INERTIA, _JERK, _SNAP
cdef Py_ssize_t _SLOW, _FAST, _UNFILTERED

@cython.locals(
    velocity="const double[:]", accelerations="const double[:, :]", sticking=double,
    terms=double[:, ::1], activity=double, inertial=double, jerk=double, snap=double,
    motion=Motion, inertia="const double[:, :]", limit="const double[:]",
)
cpdef squared_terms(Prediction sample, speed_limit)

@cython.locals(sums=double[:, :, :], variance=double, ratio=double, exposure=double)
cpdef exposure_and_surprise(
    const double[:, :] weights, const double[:, :, :] terms, const double[:] seconds,
    const double[:, :] residuals, const double[:] uncertainty, double largest_ratio,
)
