"""The terms of the model, which the learner, the set-up check and the exports share."""
