"""Checkpoint files, in every format that has been released. docs/formats.md describes them."""
