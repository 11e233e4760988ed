"""`Warehouse().files`, as a notebook or a scheduler calls it."""

import pyarrow as pa
import pytest

from support.files_inputs import BUDGET, CONTACTS, write_file, write_workbook
from support.json_families import trust_server
from wholesum.api.warehouse import Warehouse
from wholesum.common.errors import ConflictError, InputError, NotFoundError, UsageError


@pytest.fixture
def files(duckdb_warehouse):
    with duckdb_warehouse.activate() as home:
        yield Warehouse(home).files


def test_each_step_of_a_datasets_lifecycle_returns_a_typed_result(warehouse, tmp_path):
    with trust_server(warehouse).activate() as home:
        files = Warehouse(home).files
        empty_schema = files.list_datasets().to_arrow().schema
        result = files.add(str(write_file(tmp_path, "contacts.csv", CONTACTS)), group="office")
        [dataset] = result.datasets
        assert (dataset.table_name, dataset.row_count, dataset.pii_status) == ("contacts", 2, "flagged")
        assert [loaded.dataset for loaded in result.loaded] == [dataset] and "personal data" in result.warnings[0]
        table = files.list_datasets().to_arrow()
        assert table.to_pylist() == [dataset.to_dict()] and table.schema == empty_schema
        assert table.schema.field("row_count").type == pa.int64()

        assert [files.review("contacts", reason="Invented").has_changed for _ in range(2)] == [True, False]
        details = files.describe_dataset(dataset.id[:8])
        assert (details.findings, details.group_name) == ([("reach", "email", 1)], "office")
        assert (details.reviews[0].reason, details.reconciliations[0].landed) == ("Invented", 2)
        assert details.columns == {"office": "text", "reach": "text"}

        assert [removed.id for removed in files.remove("contacts", purge=True).datasets] == [dataset.id]
        with pytest.raises(NotFoundError):
            files.describe_dataset("contacts")


def test_a_failed_file_raises_after_the_others_have_loaded(files, tmp_path):
    ragged, budget = write_file(tmp_path, "ragged.csv", "a,b\nx,1\ny,2,3\n"), write_file(tmp_path, "budget.csv", BUDGET)
    loaded = []
    with pytest.raises(InputError, match="ragged.csv") as caught:
        files.add([ragged, tmp_path / "absent.csv", budget], on_load=loaded.append)
    assert [error.code for error in caught.value.errors] == ["RAGGED-ROW", "FILE-NOT-FOUND"]
    assert [dataset.status for dataset in caught.value.result.datasets] == ["failed", "completed"]
    assert [item.dataset.table_name for item in loaded] == ["budget"]
    with pytest.raises(ConflictError, match="already loaded"):
        files.add(budget)


def test_a_single_string_is_one_sheet_or_column(files, tmp_path):
    path = write_workbook(tmp_path, First=[["code"], [1]], Second=[["code"], [2]])
    [dataset] = files.add(path, sheets="Second", text_columns="code").datasets
    assert (dataset.part, files.describe_dataset(dataset.id).columns) == ("Second", {"code": "text"})


def test_invalid_arguments_are_rejected_before_anything_is_written(files, tmp_path):
    path = write_file(tmp_path, "budget.csv", BUDGET)
    for call in (
        lambda: files.add([]),
        lambda: files.add([path, path], name="budget"),
        lambda: files.add(path, delimiter="ab"),
        lambda: files.add(path, date_order="ydm"),
        lambda: files.review("budget", reason=" "),
        lambda: files.remove([]),
    ):
        with pytest.raises(UsageError):
            call()
    assert not files.home.journal_path.exists() and not files.home.archive_path.exists()


def test_declaring_a_json_family_keeps_its_staging_models(files, duckdb_warehouse, tmp_path):
    path = write_file(tmp_path, "rides.json", '[{"stops": [1, 2]}]')
    duckdb_warehouse.run("json", "ingest", "--input", path, "--dbt", "--no-build", "--artifact-dir", tmp_path / "out")
    models = sorted(duckdb_warehouse.project.glob("models/datasets/*/*.sql"))
    assert models and files.describe_dataset("rides", dbt=True).dbt_directory == models[0].parent
    assert sorted(duckdb_warehouse.project.glob("models/datasets/*/*.sql")) == models
