# Online Newton Step: preconditions with all gradients so far. The discount lets it follow a
# change.
/**/torque_learner:  # in any namespace
  ros__parameters:
    optimizer: ons
    ons:
      gamma: 0.002  # Inverse step size.
      eps: 30000.0  # A starts at, and is discounted toward, eps I.
      D: 0.0  # Diameter of the ball that holds the weights. 0 means none.
      discount: 0.999  # Share of A kept at each step.
