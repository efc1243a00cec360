cimport cython
from libc cimport math

from dense_armor_ros._signals.motion cimport Motion, Prediction
from dense_armor_ros._regressor.rows cimport RowWriter

cdef class Snapshot:
    cdef readonly object model, parameters
    cdef RowWriter _writer
    cdef object _with_urdf
    cdef const double[:] _filter_weights, _mean
    cdef double _trusted

    cpdef Prediction predict(self, Motion motion)

@cython.locals(accelerations="const double[:, :]", squares=double, correction=double)
cpdef acceleration_extrapolation(Motion motion, const double[:] weights, double trusted)
