"""A replacement keeps the generated staging models, and the views that dbt built from them, consistent."""

from pathlib import Path

import pytest

from support.json_families import get_ingest_error, ingest_json, list_columns, list_table_names, save_input

ROOT_VIEW = "stg_json_rides__rides"


def list_staging_views(warehouse):
    return {name for name in list_table_names(warehouse, "rides_view") if name.startswith("stg_")}


def list_model_names(directory):
    return {path.stem for path in directory.glob("*.sql")}


@pytest.mark.parametrize("target", [pytest.param("duckdb", marks=pytest.mark.long), "postgres"])
def test_replace_redefines_or_drops_the_staging_views(warehouse):
    """The steps share one dbt run."""
    response = ingest_json(warehouse, "rides.json", [{"fare": 1, "note": "a", "old": [1], "kept": [1]}], "--dbt")
    directory = Path(response["dbtFolder"])
    assert warehouse.run_dbt("run", "--select", "tag:json_rides").success
    warehouse.execute(f"create view mine as select _id from rides_view.{ROOT_VIEW}")
    records = [{"fare": "free", "kept": ["a"]}]

    if warehouse.target == "postgres":
        warehouse.execute(f"grant select on rides_view.{ROOT_VIEW} to public")
        warehouse.execute(f"create view elements as select * from rides_view.{ROOT_VIEW}_old_arr")
        error = get_ingest_error(warehouse, "rides.json", records, "--replace", "--dbt")
        assert error["code"] == "VIEWS-DEPEND" and "the view elements" in error["message"]
        warehouse.execute("drop view elements")

    # One table and one column are dropped, and two columns change type.
    assert ingest_json(warehouse, "rides.json", records, "--replace", "--dbt")["warnings"] == []
    assert list_model_names(directory) == list_staging_views(warehouse) == {ROOT_VIEW, f"{ROOT_VIEW}_kept_arr"}
    assert warehouse.fetch_all(f"select * from rides_view.{ROOT_VIEW}") == [(1, "free", 1)]
    assert warehouse.fetch_all("select * from mine") == [(1,)]
    if warehouse.target == "postgres":
        assert warehouse.fetch_scalar(f"select has_table_privilege('public', 'rides_view.{ROOT_VIEW}', 'select')")

    assert ingest_json(warehouse, "rides.json", [{"fare": 2, "new": [2]}], "--replace")["warnings"] == []
    assert list_model_names(directory) == {ROOT_VIEW, f"{ROOT_VIEW}_new_arr"}
    assert list_staging_views(warehouse) == {ROOT_VIEW}

    warehouse.run("files", "add", save_input(warehouse, "rides.json", [{"fare": 3}]), "--replace")
    assert list_model_names(directory) == {ROOT_VIEW}

    # The view of an edited model is the user's.
    (directory / f"{ROOT_VIEW}.sql").write_text("select _id, fare from rides_src.rides")
    ingest_json(warehouse, "rides.json", [{"fare": 4, "added": 5}], "--replace")
    assert list_columns(warehouse, "rides_view", ROOT_VIEW) == ["_id", "fare"]
