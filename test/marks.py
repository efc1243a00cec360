"""How a test records a target that is not met yet."""

import pytest


def known_miss(value, target, ceiling, cause):
    """Expect a value that misses its upper `target`, but stays within a `ceiling`.

    The test fails past the ceiling. It also fails once the target is met, so that this call goes.
    """
    assert value <= ceiling, f"the known miss has passed its ceiling of {ceiling}: {value}"
    assert value > target, "the target is now met: assert that instead"
    pytest.xfail(f"known miss, {value:.3g} for at most {target}: {cause}")
