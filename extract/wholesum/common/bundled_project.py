"""Locates the dbt project that ships with this package."""

import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def is_project(directory: Path) -> bool:
    """Return whether `directory` contains a dbt project named wholesum."""
    file = directory / "dbt_project.yml"
    return file.is_file() and bool(re.search(r"^name: *['\"]?wholesum\b", file.read_text("utf-8"), re.M))


def get_bundled_project() -> Path:
    """Return the checkout that this package runs from, or else the copy inside the installed package."""
    checkout = PACKAGE.parents[1]
    return checkout if is_project(checkout) else PACKAGE / "_dbt"
