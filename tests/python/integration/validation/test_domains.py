import json
from datetime import UTC, date, datetime

import pytest

from support.law_acts import Act, write_export
from support.validation import list_failures
from wholesum.fire.sources.bris.request import build_aggregate_request

pytestmark = pytest.mark.long

FUELS = {"Bensin/diesel": 1200, "Elektrisitet": 200, "-1": 600}


def import_bris(warehouse, directory, share, obtained, indent=None):
    year = str(int(datetime(2020, 1, 1, tzinfo=UTC).timestamp() * 1000))
    counts = {label: int(count * share) for label, count in FUELS.items()}
    buckets = {label: {"count": n, "subAggregationBuckets": {year: {"count": n}}} for label, n in counts.items()}
    request = build_aggregate_request("352", "Drivstoff", {}, (date(2020, 1, 1), date(2020, 12, 31)))
    (directory / "request.json").write_text(json.dumps(request))
    response = {"result": [{"total": sum(counts.values()), "buckets": buckets}]}
    (directory / "reply.json").write_text(json.dumps(response, indent=indent))
    options = ["--request", directory / "request.json", "--obtained", obtained, "--no-build"]
    warehouse.run("fire", "import", "bris", directory / "reply.json", *options)


@pytest.fixture(scope="module")
def built_warehouse(make_warehouse, target, tmp_path_factory):
    """Two acts, and a BRIS response that a second one of half its volume has replaced."""
    warehouse, directory = make_warehouse(target, "validation"), tmp_path_factory.mktemp("inputs")
    acts = [Act(number).add_version("2001-02-03", {"1": "Uno.", "2": "Due."}).make_members() for number in (1, 2)]
    warehouse.run("law", "ingest", write_export(directory / "export.zip", *acts), "--no-build")
    import_bris(warehouse, directory, 1, "2022-01-01")
    import_bris(warehouse, directory, 0.5, "2022-02-01")
    assert "has landed for fire" in warehouse.run("validate").stderr
    warehouse.run("build", "--exclude", "resource_type:test")
    return warehouse


def test_a_fire_source_is_checked_for_its_volume_distribution_and_unanswered_share(built_warehouse, tmp_path):
    halved = [("volume", "all counts"), ("volume", "fuel missions 2020")]
    assert list_failures(built_warehouse) == list_failures(built_warehouse, "bris") == halved
    assert built_warehouse.fetch_scalar("select count(*) from audit.validations where status = 'failed'") == 2
    import_bris(built_warehouse, tmp_path, 0.5, "2022-03-01", indent=1)
    built_warehouse.run("build", "--select", "tag:fire", "--exclude", "resource_type:test")
    assert list_failures(built_warehouse, "bris") == halved, "the same short figures, fetched again"
    assert list_failures(built_warehouse, "fire", "--accept") == []

    def update_values(values):
        built_warehouse.execute(f"update fire_data.fact_yearly set value = {values}")
        return list_failures(built_warehouse, "bris")

    assert update_values("value / 2") == halved
    assert update_values("case value when 150 then 900 else 50 end") == [
        ("distribution", "fuel missions 2020"),
        ("unanswered share", "fuel missions 2020"),
    ]
    assert {"null rate", "range"} <= {check for check, _ in update_values("case value when 900 then -1 end")}
    built_warehouse.execute("update fire_data.fact_yearly set year = 2021, value = 100")
    assert ("volume", "fuel missions 2021, against the year before") in list_failures(built_warehouse, "bris")


def test_the_law_may_not_shrink_or_gain_impossible_dates(built_warehouse):
    assert list_failures(built_warehouse, "law") == []
    last_article = "select max(node_id) from law.ig_node_interval where node_type = 'article'"
    built_warehouse.execute(f"delete from law.ig_node_interval where node_id = ({last_article})")
    built_warehouse.execute("update law.ig_node_interval set valid_from = '0201-02-03' where node_type = 'article'")
    assert list_failures(built_warehouse, "law") == [
        ("range", "dates outside 1800 to 2100"),
        ("volume", "article wordings"),
    ]


def test_a_dropped_mart_is_not_passed_over(built_warehouse):
    built_warehouse.execute("drop table law.ig_node_interval cascade")
    for command in ("validate", "law"), ("status",):
        assert "law.ig_node_interval is gone" in built_warehouse.run(*command, status=1).stderr
    built_warehouse.run("build", "--select", "tag:law", "--exclude", "resource_type:test")
    assert list_failures(built_warehouse, "law") == []
