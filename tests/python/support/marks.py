"""Marks that keep one database's case of a slow test in `make test`."""

import pytest

from wholesum.common.home import TARGETS


def mark_long_on(long_target):
    """Run a test on both databases, and mark the case on `long_target` as `long`."""
    cases = [pytest.param(target, marks=[pytest.mark.long] * (target == long_target)) for target in TARGETS]
    return pytest.mark.parametrize("target", cases, indirect=True)
