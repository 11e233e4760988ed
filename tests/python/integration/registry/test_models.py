import json

import pytest

from support.files_inputs import BUDGET, CONTACTS, add_file, write_file


@pytest.mark.long
def test_the_views_are_the_same_before_and_after_a_build_and_sources_are_declared(warehouse, tmp_path):
    description = "{{ env_var('HOME') }} {% raw %} {# it's: #}"
    add_file(
        warehouse,
        write_file(tmp_path, "budget.csv", BUDGET),
        "--dbt",
        "--group",
        "finance",
        "--description",
        description,
    )
    add_file(warehouse, write_file(tmp_path, "contacts.csv", CONTACTS), status=None)
    warehouse.run("files", "review", "contacts", "--reason", "Invented")
    add_file(warehouse, write_file(tmp_path, "empty.csv", ""), status=1)
    (warehouse.project / "models/total.sql").write_text(
        "select sum(amount) as n from {{ source('main_budget', 'budget') }}"
    )
    views = ["app.data_sources", "app.users", "app.user_groups", "app.pii_findings", "app.pii_reviews"]
    before = [warehouse.fetch_all(f"select * from {view} order by 1") for view in views]
    assert list(map(len, before)) == [3, 1, 1, 1, 1]

    warehouse.run("build", "--select", "tag:registry", "total", "--indirect-selection", "cautious")

    assert [warehouse.fetch_all(f"select * from {view} order by 1") for view in views] == before
    assert float(warehouse.fetch_scalar("select n from total")) == -0.75
    manifest = json.loads((warehouse.home.path / "dbt" / warehouse.target / "manifest.json").read_text())
    assert manifest["sources"]["source.wholesum.main_budget.budget"]["description"] == description
    warehouse.execute("drop view total")
    warehouse.run("files", "remove", "budget")
    assert list((warehouse.project / "models/datasets").iterdir()) == []
