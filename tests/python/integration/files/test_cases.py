"""Files as people and programs save them. cases/CASES.json has the expected result of each.

A case has `sql` and `expected` rows, or `pii_status`. `warning` must match a message. If the input is ambiguous, a
warning or error that matches `ambiguous` is accepted in place of the result.
"""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

from support.files_inputs import add_file

CASE_DIRECTORY = Path(__file__).with_name("cases")
CASES = json.loads((CASE_DIRECTORY / "CASES.json").read_text("utf-8"))
# The cases are written in DuckDB's dialect.
POSTGRES_REPLACEMENTS = {
    "try_cast(depth as double)": "cast(depth as double precision)",
    "year(valid_to)": "extract(year from valid_to)",
    "isinf(valid_to)": "not isfinite(valid_to)",
}


@pytest.fixture(scope="module")
def warehouse(make_warehouse, target):
    warehouse = make_warehouse(target, "file-cases")
    warehouse.env["WHOLESUM_REGISTRY_TRUSTED_SERVERS"] = f"{warehouse.env.get('PGHOST')}:{warehouse.env.get('PGPORT')}"
    return warehouse


def normalize_rows(rows):
    return [[Decimal(str(value)) if isinstance(value, float) else value for value in row] for row in rows]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_file_loads_as_expected(warehouse, case):
    output = add_file(warehouse, CASE_DIRECTORY / case["file"], "--no-build", status=None)
    messages = json.dumps([output["warnings"], output["errors"]], ensure_ascii=False).replace(case["file"], "")
    if "ambiguous" in case and re.search(case["ambiguous"], messages, re.IGNORECASE):
        return
    assert output["errors"] == []
    assert re.search(case.get("warning", ""), messages, re.IGNORECASE)
    [dataset] = output["datasets"]
    assert dataset["pii_status"] == case.get("pii_status", dataset["pii_status"])
    if sql := case.get("sql"):
        for old, new in POSTGRES_REPLACEMENTS.items() if warehouse.target == "postgres" else ():
            sql = sql.replace(old, new)
        rows = warehouse.fetch_all(sql.replace("{table}", f'"{dataset["schema_name"]}"."{dataset["table_name"]}"'))
        assert normalize_rows(rows) == normalize_rows(case["expected"])


def test_the_cap_on_warnings_does_not_cut_the_personal_data_warning(warehouse):
    stderr = warehouse.run("files", "add", CASE_DIRECTORY / "m-warning-cap.csv", "--no-build").stderr
    assert "more; --json lists them all" in stderr
    assert "may hold personal data" in stderr
