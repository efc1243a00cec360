cdef double _LEAST_ACTIVITY, _POSE_LEARNED

cdef class Motion:
    cdef readonly object position, velocity, accelerations, hysteresis, base
    cdef const double[:] typed_position, typed_velocity
    cdef const double[:, :] typed_accelerations, typed_hysteresis
    cdef readonly double age, activity, rest, weight
    cdef readonly bint moving

cdef class Prediction:
    cdef readonly object torque, urdf, rows, inertia, doubt
    cdef readonly Motion motion
