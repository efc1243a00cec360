"""From joint states as drivers send them to the learner. The node and `torques` share this."""
