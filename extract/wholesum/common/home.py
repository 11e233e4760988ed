"""The directory of one warehouse's archive, journal and settings, and its database."""

import os
from pathlib import Path
from typing import NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.settings_schema import Settings

TARGETS = ("duckdb", "postgres")
BASE_VARIABLES = ("WHOLESUM_HOME", "WHOLESUM_TARGET", "WHOLESUM_DEBUG")
PROJECT_VARIABLE = "WHOLESUM_WAREHOUSE_PROJECT"
# Variables that are passed to dbt, and those of the test suite.
RESERVED_PREFIXES = ("WHOLESUM_DBT_", "WHOLESUM_TEST_")


class Home(NamedTuple):
    """A home directory at `path`, with the database that `target` selects."""

    path: Path
    target: str = "duckdb"
    postgres_database: str = "wholesum"
    # Set while a rebuild writes a temporary DuckDB file.
    duckdb_directory: Path | None = None

    @classmethod
    def from_environment(cls, path: str | os.PathLike[str] | None = None, target: str | None = None) -> "Home":
        """Return the home at `path` (default: WHOLESUM_HOME) with `target` (default: WHOLESUM_TARGET)."""
        if target is not None and target not in TARGETS:
            raise WholesumError("BAD-SETTING", f"target is {target!r}.", "Pass 'duckdb' or 'postgres'.")
        target = target or os.environ.get("WHOLESUM_TARGET", "duckdb")
        if target not in TARGETS:
            raise WholesumError(
                "BAD-SETTING", f"WHOLESUM_TARGET is {target!r}.", "Set it to duckdb or postgres, or unset it."
            )
        directory = Path(
            os.path.expanduser(path) if path else os.environ.get("WHOLESUM_HOME") or "warehouse"
        ).absolute()
        home = cls(directory, target, os.environ.get("PGDATABASE") or "wholesum")
        # A misspelt setting stops every command before it changes anything.
        home.read_settings()
        return home

    @property
    def duckdb_path(self) -> Path:
        """The DuckDB file."""
        return (self.duckdb_directory or self.path) / "wholesum.duckdb"

    @property
    def archive_path(self) -> Path:
        """The directory of archived inputs."""
        return self.path / "archive"

    @property
    def journal_path(self) -> Path:
        """The journal file."""
        return self.path / "journal.ndjson"

    @property
    def validation_path(self) -> Path:
        """The directory of validation results and Data Docs."""
        return self.path / "validation"

    @property
    def settings_path(self) -> Path:
        """The optional settings file."""
        return self.path / "settings.toml"

    @property
    def postgres_parameters(self) -> dict[str, str]:
        """The defaults are those of profiles/profiles.yml, so that Python and dbt reach one database."""
        return {
            "host": os.environ.get("PGHOST", "localhost"),
            "port": os.environ.get("PGPORT", "5432"),
            "user": os.environ.get("PGUSER", os.environ.get("USER", "postgres")),
            "dbname": self.postgres_database,
        }

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point dbt at this database."""
        return {
            "WHOLESUM_HOME": str(self.duckdb_path.parent),
            "WHOLESUM_TARGET": self.target,
            "PGDATABASE": self.postgres_database,
        }

    @property
    def settings(self) -> Settings:
        """The current settings: WHOLESUM_<SECTION>_<KEY>, else settings.toml, else the default."""
        return self.read_settings()

    def read_settings(self) -> Settings:
        """Read and validate settings.toml and the WHOLESUM_* variables. Raises BAD-SETTING."""
        variables = {
            name: value
            for name, value in os.environ.items()
            if name.startswith("WHOLESUM_") and name not in BASE_VARIABLES and not name.startswith(RESERVED_PREFIXES)
        }
        if not variables and not self.settings_path.exists():
            return Settings()
        # Imported here, so that a command with no settings does not import the TOML parser.
        from wholesum.common.settings import load_settings

        return load_settings(self.settings_path, variables, BASE_VARIABLES)
