cimport cython

cdef double _LEAST_ACTIVITY, _POSE_LEARNED
cdef Py_ssize_t POSITION, VELOCITY, STANDING, HYSTERESIS, ACCELERATIONS

cdef class Motion:
    cdef readonly object table, position, velocity, base
    cdef const double[:] typed_position, typed_velocity, typed_standing
    cdef const double[:, :] typed_accelerations, typed_hysteresis
    cdef readonly double age, activity, rest, weight
    cdef readonly bint moving, is_derived, base_is_known

    @cython.locals(typed="const double[:, :]")
    cdef _take(self, table)

cdef class Prediction:
    cdef readonly object torque, urdf, rows, inertia, doubt, gain
    cdef readonly Motion motion
    cdef object noise_terms
    cdef double[::1] typed_torque, typed_urdf, typed_gain
    cdef double[:, ::1] typed_rows, typed_noise_terms
    cdef const double[:, :] typed_inertia
