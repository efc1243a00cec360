"""Design a motion from which the arm's model can be learned. docs/teach.md describes it."""
