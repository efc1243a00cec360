cimport cython

from dense_armor_ros._regressor.rows cimport RowWriter
from dense_armor_ros._signals.motion cimport Motion, Prediction

cdef double LONGEST_STEP, SHORTEST_INTERVAL

cdef class Equation:
    cdef readonly object table, rows, target, gain
    cdef readonly Prediction sample
    cdef readonly double seconds

cdef class EquationBuilder:
    cdef RowWriter _writer
    cdef const double[:] _of_urdf, _friction
    cdef Py_ssize_t _delay, _mix, _first_ahead, _last_ahead
    cdef double _has_mass, _seconds
    cdef Prediction _first
    cdef object _silent, _is_friction
    cdef double[:] _latest, _aligned, _integral, _at_first, _friction_change, _plain

    @cython.locals(
        rows="const double[:, :]", inertia="const double[:, :]", motion=Motion,
        accelerations="const double[:, :]", own=double, aligned=double, equation=Equation,
        row=Py_ssize_t,
    )
    cpdef Equation add(self, Prediction sample, const double[:] target, double step, silent)

    cdef bint _starts_anew(self, Motion motion, double step) except -1

    @cython.locals(
        table=double[:, ::1], first="const double[:, ::1]", last="const double[:, ::1]",
        inertias=double, change=double[:], plain=double[:],
        start=Motion, end=Motion, size=Py_ssize_t, row=Py_ssize_t, inertial=double,
        per_second=double, mean=double, friction_change=double[:], weight=double, rise=double,
    )
    cdef Equation _closed(self, Prediction sample)

cdef class LowPass:
    cdef readonly Equation output
    cdef double[::1] _once, _twice
    cdef double _elapsed

    @cython.locals(values="const double[::1]", memory=double, gain=double, index=Py_ssize_t)
    cpdef add(self, Equation equation, double delay)
