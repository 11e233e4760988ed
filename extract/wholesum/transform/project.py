"""Finds the dbt project that belongs to a home."""

import shutil
from pathlib import Path

from wholesum.common.bundled_project import get_bundled_project, is_project
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.common.home_directory import create_home_directory

PROJECT_PARTS = ("dbt_project.yml", "macros", "models", "profiles", "seeds", "tests/generic", "tests/singular")
GITIGNORE_RULES = b"/warehouse/*\n!/warehouse/.gitkeep\n/target/\n/logs/\n/dbt_packages/\n/dist/\n.user.yml\n"


def find_project(home: Home) -> Path:
    """Return the `project` setting, else the project in the parent of `home` or here, else the bundled one."""
    if configured := home.settings.warehouse.project:
        directory = home.path / configured
        if not is_project(directory):
            raise WholesumError(
                "BAD-SETTING",
                f"The project setting names {directory}, which contains no Wholesum dbt project.",
                "Correct the setting, or create a project with `wholesum init DIR`.",
            )
        return directory
    return next(
        (directory for directory in (home.path.parent, Path.cwd()) if is_project(directory)), get_bundled_project()
    )


def read_seed_text(path: Path) -> str:
    """Return the text of the seed file `path`. Raise BAD-CATALOG if it is not UTF-8."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise WholesumError(
            "BAD-CATALOG",
            f"{path} is not UTF-8, which is all that dbt reads.",
            'Save it again as "CSV UTF-8", then run the same command again.',
        ) from None


def copy_project(directory: Path) -> None:
    """Copy the bundled project into `directory`, which may contain only hidden files."""
    if directory.exists() and any(not path.name.startswith(".") for path in directory.iterdir()):
        raise WholesumError("FOLDER-NOT-EMPTY", f"{directory} is not empty.", "Name a new or empty directory.")
    create_home_directory(directory / "warehouse")
    source = get_bundled_project()
    for part in PROJECT_PARTS:
        if (source / part).is_dir():
            shutil.copytree(source / part, directory / part)
        else:
            shutil.copyfile(source / part, directory / part)
    (directory / "profiles.yml").symlink_to("profiles/profiles.yml")
    gitignore = directory / ".gitignore"
    existing = gitignore.read_bytes() if gitignore.exists() else b""
    gitignore.write_bytes(existing + (b"\n" if existing and not existing.endswith(b"\n") else b"") + GITIGNORE_RULES)
    (directory / "warehouse/.gitkeep").touch()
