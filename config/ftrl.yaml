# FTRL-Proximal: solves for the weights from the summed gradients. A larger l1 keeps more of them
# at zero.
/**/torque_learner:  # in any namespace
  ros__parameters:
    optimizer: ftrl
    ftrl:
      alpha: 1.0  # Step size at the first sample.
      beta: 0.5  # Exponent with which the step shrinks.
      l1: 0.1  # Summed gradient below which a weight is zero.
      l2: 90.0  # Added to the divisor; caps the step at 1 / l2.
