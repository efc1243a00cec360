"""Checkpoint files, in every format that has been released. docs/checkpoints.md describes them."""
