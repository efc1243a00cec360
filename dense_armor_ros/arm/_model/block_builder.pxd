from dense_armor_ros.arm._signals.motion cimport Prediction

cdef double BLOCK, TICK

cdef class BlockBuilder:
    cdef object _speed_limit, _rows, _targets
    cdef list _ticks
    cdef long _count
    cdef double _tick_seconds, _seconds
    cdef bint _touched, _averaged

    cpdef add(self, Prediction sample, target, signal, bint touched, double seconds)
