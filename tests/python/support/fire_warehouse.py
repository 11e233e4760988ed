"""Lands fire data with no build, so that a test can check many cases after one dbt run."""

from contextlib import contextmanager

import pytest

from support.fire_responses import make_bris_request, make_ssb_response, save_bris_import, save_json
from support.loopback import serve_loopback

COUNTS = {("Gass", 2020): 70, ("-1", 2020): 25, ("Hybrid", 2021): 5}
RESTRICTED_FILTER = "bris.region.x,bris,region,X,9998,false,municipality,injuries,false"


def mark_long_on(long_target):
    """Run a test on both databases, and leave `long_target` to `make test-long`."""
    targets = [pytest.param(name, marks=[pytest.mark.long] * (name == long_target)) for name in ("duckdb", "postgres")]
    return pytest.mark.parametrize("target", targets, indirect=True, scope="module")


def disable_upstreams(warehouse):
    for source in ("BRIS", "SSB"):
        # No scheme, so a test that starts no server cannot reach one.
        warehouse.env |= {f"WHOLESUM_FIRE_{source}_URL": "unset", f"WHOLESUM_FIRE_{source}_INTERVAL_SECONDS": "0"}
    return warehouse


def edit_seed(warehouse, name, old="", new=""):
    """Replace text in a seed or, with no `old`, append to it."""
    path = warehouse.project / "seeds/fire" / f"{name}.csv"
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new) if old else text + new + "\n")


def run_fire(warehouse, *arguments, build=False, status=0):
    """Run a `fire` command that lands data, and return its --json result."""
    return warehouse.run("fire", *arguments, "--json", *([] if build else ["--no-build"]), status=status).json


def import_bris(warehouse, counts, total=None, *, options=(), flags=None, build=False, status=0, **request):
    body = make_bris_request(**request) | (flags or {})
    arguments = save_bris_import(warehouse.project, counts, total, body)
    return run_fire(warehouse, "import", *arguments, *options, build=build, status=status)


def import_ssb(warehouse, figures, *, build=False, status=0, **response_options):
    path = save_json(warehouse.project / "ssb.json", make_ssb_response(figures, **response_options))
    return run_fire(warehouse, "import", "ssb", path, build=build, status=status)


def add_waiver(warehouse, result, amount, reason="Suppressed"):
    """Waive `amount` for the first slice of `result`. The hash is in upper case, which must not matter."""
    sha256 = warehouse.fetch_scalar("select reply_sha256 from raw_fire.slices where slice_id = ?", get_slice_id(result))
    edit_seed(warehouse, "waivers", new=f'{sha256.upper()},"{amount}",{reason}')


def get_slice_id(result):
    return result["slices"][0]["slice_id"]


def build_models(warehouse, *arguments):
    """Run the fire seeds and models without the dbt tests, and return dbt's result."""
    return warehouse.run_dbt("build", "--select", "tag:fire", "--exclude", "resource_type:test", *arguments)


@contextmanager
def serve_upstream(warehouse, source, respond):
    with serve_loopback(respond) as url:
        warehouse.env[f"WHOLESUM_FIRE_{source}_URL"] = url
        yield
