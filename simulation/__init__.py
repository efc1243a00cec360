"""Arms at work in MuJoCo, for tests and benchmarks. They share no code with the learner."""
