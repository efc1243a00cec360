"""Marks that several tests share."""

import pytest


def known_miss(cause):
    """Mark a target that is not met yet. The test fails once it is, so that the mark goes."""
    return pytest.mark.xfail(reason=f"known miss: {cause}", strict=True, raises=AssertionError)
