"""What `torques` does with recordings, checkpoints and journals."""
