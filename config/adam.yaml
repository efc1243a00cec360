# Adam: steps along a running mean of the gradient. The large eps keeps it calm once the error is
# small.
/**/torque_learner:  # in any namespace
  ros__parameters:
    optimizer: adam
    adam:
      lr: 0.4  # Typical step of one weight.
      beta1: 0.5  # Decay of the gradient's running mean.
      beta2: 0.999  # Decay of the gradient's running square.
      eps: 30.0  # Added to the root of the running square.
