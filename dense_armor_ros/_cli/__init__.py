"""The command `torques`."""
