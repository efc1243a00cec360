# Recursive least squares, the default: the most accurate. On an arm it is a Kalman filter.
/**/torque_learner:  # in any namespace
  ros__parameters:
    optimizer: rls
    rls:
      forgetting: 0.9995  # Share of the past that is kept for each 30 ms of motion.
      prior: 1.0  # Factor on how far each parameter is expected to be from the URDF.
      noise: 0.7  # First guess at the noise, in units of 0.5% of the effort limit.
      min_noise: 0.7  # Lower bound on the noise for learning, in the same units.
      outlier: 3.0  # Standard deviations from which an error counts less.
