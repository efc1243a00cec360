"""Run the learner over a recording: replay it, score it, and search for hyper-parameters."""
