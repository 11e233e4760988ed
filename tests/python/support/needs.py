"""What some tests need from outside the repository. `suite_rules` decides which skips fail in CI."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]
SHARED = Path(os.environ.get("WHOLESUM_TEST_SHARED", REPOSITORY.parent / "shared"))
SHARED_ABSENT_REASON = "the directory of public samples, ../shared, is absent"


def require_available(resource, reason):
    """Return `resource`, or skip the test with `reason` if it is falsy."""
    if not resource:
        pytest.skip(reason)
    return resource


def get_shared_path(path):
    """Return a publisher's file or directory under ../shared, such as `data/law/akn`, or skip the test."""
    require_available(SHARED.is_dir(), SHARED_ABSENT_REASON)
    require_available((SHARED / path).exists(), f"the public sample ../shared/{path} is absent")
    return SHARED / path
