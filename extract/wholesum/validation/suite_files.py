"""The expectation suites in the user's project, and the bundled defaults that they start from."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.bundled_project import get_bundled_project
from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.transform.project import find_project

DEFAULTS_DIRECTORY = Path(__file__).with_name("suites")
# The key in a copied default's `meta` that has the hash of the rest of the suite.
HASH_KEY = "wholesum_default_sha256"


class Suite(NamedTuple):
    """A parsed suite file. `label` names it in messages."""

    label: str
    expectations: list[dict[str, Any]]
    evaluation_parameters: dict[str, Any]


def get_suite_directory(home: Home) -> Path:
    """Return `expectations` in the user's project or, if the bundled project is in use, in `home`."""
    project = find_project(home)
    return (home.path if project == get_bundled_project() else project) / "expectations"


def write_default_suites(directory: Path) -> None:
    """Copy each default into `directory`, unless an edited suite is there. Defaults have no names or values of data."""
    for default_path in DEFAULTS_DIRECTORY.glob("*.json"):
        suite, path = json.loads(default_path.read_bytes()), directory / default_path.name
        default_hash = _hash_suite(suite)
        if path.exists() and _read_unedited_hash(path) in (None, default_hash):
            continue
        suite["meta"][HASH_KEY] = default_hash
        # A read-only project is validated with the defaults.
        with suppress(OSError):
            directory.mkdir(exist_ok=True)
            temporary_path = path.with_suffix(".tmp")
            temporary_path.write_text(json.dumps(suite, indent=2) + "\n", "utf-8")
            temporary_path.replace(path)


def _hash_suite(suite: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(suite, sort_keys=True).encode()).hexdigest()


def _read_unedited_hash(path: Path) -> str | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        suite = json.loads(path.read_bytes())
        if (stored_hash := suite["meta"].pop(HASH_KEY)) == _hash_suite(suite):
            return str(stored_hash)
    return None


def list_suite_paths(directory: Path) -> dict[str, Path]:
    """Return the suite files by stem: those of `directory`, and the defaults that it lacks."""
    return {path.stem: path for parent in (DEFAULTS_DIRECTORY, directory) for path in parent.glob("[!.]*.json")}


def read_suites(paths: dict[str, Path], names: Sequence[str], private_label: str | None = None) -> list[Suite]:
    """Parse those of the suites `names` that exist. `private_label` replaces the path of all but the first."""
    return [
        _read_suite(paths[name], private_label if index and private_label else str(paths[name]))
        for index, name in enumerate(names)
        if name in paths
    ]


def _read_suite(path: Path, label: str) -> Suite:
    try:
        suite = json.loads(path.read_bytes())
    except ValueError as error:
        raise make_suite_error(label, f"is not valid JSON: {error}") from None
    if not isinstance(suite, dict) or not isinstance(suite.get("expectations"), list):
        raise make_suite_error(label, "has no list `expectations`")
    if not isinstance(parameters := suite.get("evaluation_parameters") or {}, dict):
        raise make_suite_error(label, "has `evaluation_parameters` that are not an object")
    return Suite(label, suite["expectations"], parameters)


def make_suite_error(label: str, problem: str) -> WholesumError:
    """Return a BAD-SUITE error. `problem` completes a sentence that starts with `label`."""
    hint = "Correct the suite. A deleted law.json, fire.json or datasets.json is restored to its default."
    return WholesumError("BAD-SUITE", f"{label} {problem.rstrip('.')}.", hint)
