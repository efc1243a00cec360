"""The physical model as figures that a person can read."""
