"""Every figure of the learner beside its target: `make scorecard`."""
