cimport cython
from libc cimport math

from dense_armor_ros._signals.steps cimport StepEstimator
from dense_armor_ros._signals.velocity_filter cimport VelocityFilter
from dense_armor_ros._signals.filter_bank cimport FilterBank
from dense_armor_ros._signals.motion cimport Motion

cdef double ABSURD, GEAR_HYSTERESIS, LONGEST_STEP, MOVING_SPEED, PRESLIDING, SETTLING_TIME
cdef double _SAME_POSE, _SHORTEST_STEP, BREAKAWAY_SPEED, RELAXING_TIME
cdef Py_ssize_t ACCELERATIONS, HYSTERESIS, STANDING, VELOCITY

cdef class MotionFilter:
    cdef object _robot, _reported
    cdef Motion _motion
    cdef FilterBank _bank
    cdef StepEstimator _steps
    cdef VelocityFilter _velocity
    cdef double _top_speed, _time, _step, _age, _activity, _rest
    cdef double[:] _travel, _from_pose, _standing

    @cython.locals(
        cleaned=double[:], filtered=double[:, :], travel=double[:], before=double[:],
        typed=double[:, :], stamped=double, longest=double,
    )
    cpdef Motion update(self, double time, position, reported, base=*)

    @cython.locals(now="const double[:]", before="const double[:]", squares=double)
    cdef double _measure_travel(self, position) except? -1

    @cython.locals(squared_speed=double, squared_distance=double, activity=double)
    cdef _follow_rest(self, double step)

    @cython.locals(before="const double[:, :]", moved=double)
    cdef _follow_hysteresis(self, double[:, :] out)

    @cython.locals(keep=double, stands=bint)
    cdef _follow_standing(self, const double[:] velocity, double step, double[:] out)

@cython.locals(squares=double)
cdef double _copy(const double[:] values, double[:] out) except? -1
