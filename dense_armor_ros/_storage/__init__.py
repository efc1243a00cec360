"""Files: recordings, checkpoints, the journal and parameter files."""
