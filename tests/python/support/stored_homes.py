"""Homes that released versions wrote. Never regenerate one with later code.

`format_1` is a home with the demo's data and an undo. `format_1_project` is a complete `init` project of release 1 with
its home: all 13 run kinds, texts over 4,096 bytes in law, JSON and a file, an edited seed, sources declared with
`--dbt`, and a user's model. All data is invented. The expected rows are those that the same release published.
"""

import json
import lzma
import shutil
import tarfile
from pathlib import Path

from support.demo import fix_catalog

STORED_DIRECTORY = Path(__file__).parents[1] / "e2e/stored"
STORED_HOMES = sorted(path.name.removesuffix(".tar.xz") for path in STORED_DIRECTORY.glob("*.tar.xz"))
# Where `format_1_project` was written. Its lists of JSON artifacts hold absolute paths.
ORIGINAL_DIRECTORY = "/tmp/wholesum-example"


def has_project(name):
    return name.endswith("_project")


def restore_home(warehouse, name, use_stored_project=False):
    """Unpack a stored home, beside its own dbt project or beside the current one with the user's edits."""
    unpacked = warehouse.project.with_name("unpacked")
    shutil.rmtree(unpacked, ignore_errors=True)
    with tarfile.open(STORED_DIRECTORY / f"{name}.tar.xz") as archive:
        archive.extractall(unpacked if has_project(name) else unpacked / "warehouse")
    for listing in unpacked.glob("warehouse/json/*.listing"):
        listing.write_text(listing.read_text().replace(ORIGINAL_DIRECTORY, str(unpacked)))
    if use_stored_project:
        shutil.rmtree(warehouse.project)
        shutil.copytree(unpacked, warehouse.project, symlinks=True)
        return
    shutil.copytree(unpacked / "warehouse", warehouse.home.path, dirs_exist_ok=True)
    fix_catalog(warehouse)
    if has_project(name):
        shutil.copytree(unpacked / "models/datasets", warehouse.project / "models/datasets")
        shutil.copy(unpacked / "models/yearly_totals.sql", warehouse.project / "models")


def read_expected(name):
    """The rows of each published relation under `tables`, and each family's records under `json_exports`."""
    if has_project(name):
        return json.loads(lzma.decompress((STORED_DIRECTORY / f"{name}.json.xz").read_bytes()))
    return {"tables": json.loads((STORED_DIRECTORY / f"{name}.json").read_text()), "json_exports": {}}
