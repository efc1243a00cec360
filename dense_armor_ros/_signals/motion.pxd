cdef double _LEAST_ACTIVITY, _POSE_LEARNED

cdef class Motion:
    cdef readonly object position, velocity, accelerations, hysteresis, standing, base
    cdef const double[:] typed_position, typed_velocity, typed_standing
    cdef const double[:, :] typed_accelerations, typed_hysteresis
    cdef readonly double age, activity, rest, weight
    cdef readonly bint moving, is_derived

cdef class Prediction:
    cdef readonly object torque, urdf, rows, inertia, doubt, gain
    cdef readonly Motion motion
    cdef object noise_terms
