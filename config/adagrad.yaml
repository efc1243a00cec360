# AdaGrad: each weight takes smaller steps the more it has moved. It settles, and follows late
# changes slowly.
/**/torque_learner:  # in any namespace
  ros__parameters:
    optimizer: adagrad
    adagrad:
      lr: 5.0  # Largest step of one weight.
      eps: 400.0  # Added to the root of the summed squares.
