import json

import pytest

from support.demo import load_demo


@pytest.mark.long
def test_a_copy_of_a_template_is_independent_and_builds_from_the_shared_parse_cache(make_warehouse, target):
    changed = make_warehouse(target, "changed", template=load_demo)
    changed.execute("delete from law.ig_act")
    warehouse = make_warehouse(target, template=load_demo)
    warehouse.run("status")
    warehouse.run("build", "--select", "categories")
    manifest = json.loads((warehouse.home.path / "dbt" / target / "manifest.json").read_text())
    seed = manifest["nodes"]["seed.wholesum.categories"]
    assert seed["root_path"] == str(warehouse.project)
    assert seed["database"] == warehouse.fetch_scalar("select current_database()")
