import json
from types import SimpleNamespace

import lxml.html
import pytest

from support.browser import open_page
from support.demo import fix_catalog, load_demo
from support.law_acts import Act, write_export
from wholesum.demo.samples import DATA
from wholesum.fire.loading import load_responses
from wholesum.fire.responses import ArchivedResponse
from wholesum.fire.sources.dispatch import parse_response
from wholesum.report.page import law, plots
from wholesum.workspace import open_session

MARKUP = '</script><script>document.title="run"</script><a href="#x">a</a><b>=1+1</b>'
FILE_NAME = "<img src=x onerror=alert(1)>=1+1.csv"
SECRETS = ["kari.nordmann@example.org", "Nordmann"]


class Report:
    def __init__(self, warehouse, path, *options):
        self.response = warehouse.run("report", "--output", path, "--json", *options).json
        self.url, self.source = path.as_uri(), path.read_text("utf-8")
        self.page = lxml.html.fromstring(self.source)
        self.figures = json.loads(self.page.get_element_by_id("figures").text)

    def get_text(self, id):
        return " ".join(self.page.get_element_by_id(id).text_content().split())

    def get_rows(self, id):
        return [[cell.text_content() for cell in row] for row in self.page.xpath(f"//*[@id='{id}']//tbody/tr")]

    def get_traces(self, id, view=0):
        return {trace.get("name"): trace for trace in self.figures[id][view]["data"]}


def load_daily_counts(warehouse, counts):
    """As `fire ingest bris --daily` would: a response for 2022, then one for each day. `counts` is by day number."""
    with warehouse.activate() as home, open_session(home) as session:

        def archive_response(count):
            bucket = {"count": count, "subAggregationBuckets": {"1640995200000": {"count": count}}}
            content = {"result": [{"total": count, "buckets": {"Hybrid": bucket}}]}
            return session.archive.put_bytes(json.dumps(content).encode()).sha256

        def read_archived(sha256):
            return session.archive.get_path(sha256).read_bytes()

        digests = [
            archive_response(sum(counts.values())),
            *(archive_response(counts.get(day, 0)) for day in range(max(counts) + 1)),
        ]
        options = {
            "dimension_key": "352",
            "filter_keys": {"mission_type": "10147"},
            "year": 2022,
            "time_zone": "Europe/Oslo",
        }
        response = ArchivedResponse("bris.days", "days", digests, options, "2023-06-01T00:00:00+00:00", "2023-06-01")
        load_responses(session, "fire.ingest", "bris", [parse_response(response, read_archived)], build=False)


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.long)])
def reports(request, make_warehouse, tmp_path_factory):
    """One warehouse, reported on as it is loaded, blocked by the fire gate, and fixed."""
    warehouse, directory = make_warehouse(request.param, "report"), tmp_path_factory.mktemp("report")
    reports = SimpleNamespace(warehouse=warehouse, empty=Report(warehouse, directory / "empty.html"))
    load_demo(warehouse, is_catalog_fixed=False, build=False)
    act = Act(number=7, title=MARKUP).add_version("2001-03-01", {"1": "Uno."})
    act.amend("2005-06-01", {"1": "Due."}).amend("2009-01-01", {"1": "Tre."})
    warehouse.run("law", "ingest", write_export(directory / "hole.zip", act.make_members(0, 2)), "--no-build")
    (directory / "Nordmann.csv").write_text(f"Kept by Kari Nordmann\n\nid,email\n1,{SECRETS[0]}\n2,ola@example.org\n")
    # On PostgreSQL the export policy withholds the file.
    warehouse.run("files", "add", directory / "Nordmann.csv", status=None)
    (directory / FILE_NAME).write_text("n\n1\n")
    warehouse.run("files", "add", directory / FILE_NAME, "--name", "markup")
    reports.unbuilt = Report(warehouse, directory / "unbuilt.html")
    warehouse.run("build", "--exclude", "resource_type:test", status=1)
    reports.blocked = Report(warehouse, directory / "blocked.html")
    fix_catalog(warehouse)
    load_daily_counts(warehouse, {3: 1})
    load_daily_counts(warehouse, {3: 1, 20: 2, 70: 4})
    seed = warehouse.project / "seeds/fire/categories.csv"
    quoted = MARKUP.replace('"', '""')
    seed.write_text(seed.read_text().replace("elsparkesykkel,Elsparkesykkel,", f'elsparkesykkel,"<b>x</b>{quoted}",'))
    warehouse.run("build", "--select", "tag:fire", "--exclude", "resource_type:test")
    reports.flagged = Report(warehouse, directory / "flagged.html")
    warehouse.run("files", "remove", reports.flagged.get_rows("dataset-list")[0][-1])
    reports.healthy = Report(warehouse, directory / "healthy.html")
    return reports


def test_empty_warehouse_says_how_to_start(reports):
    assert "Nothing is loaded" in reports.empty.get_text("summary") and "wholesum demo" in reports.empty.get_text(
        "summary"
    )
    assert reports.empty.figures == {}


def test_unbuilt_domains_are_named_and_the_rest_is_shown(reports):
    summary = reports.unbuilt.get_text("summary")
    assert "not healthy" in summary and "landed for law" in summary and "wholesum build" in summary
    assert reports.unbuilt.figures == {}
    assert ["files", "rows"] in [row[:2] for row in reports.unbuilt.get_rows("totals")]


def test_blocked_gate_shows_the_cause_and_where_the_total_went(reports):
    report = reports.blocked
    assert not report.response["whole"] and report.response["warnings"]
    assert "Elsparkesykkel" in report.get_text("summary") and "wholesum fire suggest" in report.get_text("summary")
    assert "The gate is blocked" in report.get_text("fire")
    assert [(label, figure) for label, _, figure, _ in report.get_rows("unmapped")] == [("Elsparkesykkel", "14")]
    dispositions = report.get_traces("dispositions")
    assert dispositions["published"]["x"] == pytest.approx([100 * 136 / 150, 100, 100])
    assert dispositions["unmapped"]["x"] == pytest.approx([100 * 14 / 150, 0, 0])
    assert "short" in report.get_traces("coverage") and "series" not in report.figures


def test_series_are_the_published_facts(reports):
    assert reports.healthy.response["whole"] and "The warehouse is healthy" in reports.healthy.get_text("summary")
    facts = reports.warehouse.fetch_all(
        "select label, year, value from fire_data.fact_yearly"
        " inner join fire_data.categories using (source_id, dim_code, cat_code) where source_id = 'brask'"
    )
    points = [
        (name, year, value)
        for name, line in reports.healthy.get_traces("series").items()
        for year, value in zip(line["x"], line["y"], strict=True)
    ]
    assert facts and sorted(points) == sorted(facts)
    # BRIS leaves zeros out, and this category is new in the last year.
    new = next(line for name, line in reports.healthy.get_traces("series", 1).items() if name.startswith("&lt;b"))
    assert new["y"] == [0, 0, 0, 0, 0, 14]


def test_days_are_added_up_by_month_and_a_replaced_slice_is_superseded(reports):
    line = reports.healthy.get_traces("series", 2)["Hybrid"]
    assert dict(zip(line["x"], line["y"], strict=True)) == {"2022-01": 3, "2022-02": 0, "2022-03": 4}
    assert reports.healthy.get_traces("dispositions")["superseded"]["x"] == [0, 0, 0, 0, 100]


def test_timeline_has_the_act_with_a_gap_first(reports):
    traces = reports.healthy.get_traces("timeline")
    assert traces["known gap"]["y"][0] == 0 and traces["known gap"]["x"][1] == "2009-01-01"
    first = [day for day, row in zip(traces["version"]["x"], traces["version"]["y"], strict=True) if row == 0]
    assert first == ["2001-03-01", "2009-01-01"]


def test_acts_past_the_limit_are_counted_and_can_be_picked(reports, tmp_path, monkeypatch):
    monkeypatch.setattr(law, "MAX_DISPLAYED_ACTS", 2)
    monkeypatch.setattr(plots, "ROWS_PER_VIEW", 1)
    report = Report(reports.warehouse, tmp_path / "few.html")
    assert len(report.figures["timeline"]) == 2 and "These are 2 of 4" in report.get_text("timeline")
    assert sum(report.get_traces("versions")[None]["y"]) == 7
    [view] = Report(reports.warehouse, tmp_path / "one.html", "--act", ";9003", "--act", "it's ?%").figures["timeline"]
    assert ";9003" in view["layout"]["annotations"][0]["text"]
    assert "No act" in Report(reports.warehouse, tmp_path / "none.html", "--act", "nothing").get_text("law")


def test_flagged_dataset_is_listed_without_its_values(reports):
    table, name, _, _, state, findings, short_id = reports.flagged.get_rows("dataset-list")[0]
    assert (table, name, state, findings) == (f"dataset {short_id}", "–", "flagged", "email in column 2 (2)")
    for report in (reports.unbuilt, reports.blocked, reports.flagged, reports.healthy):
        assert not [secret for secret in SECRETS if secret in report.source]


@pytest.mark.parametrize("reports", ["duckdb"], indirect=True)
@pytest.mark.parametrize("state, width", [("flagged", 1280), ("blocked", 390)])
def test_browser_draws_every_chart_and_markup_stays_text(reports, browser, state, width):
    report = getattr(reports, state)
    with open_page(browser, report.url, width) as page:
        assert page.locator(".js-plotly-plot").count() == len(report.figures) >= 4
        assert page.locator("#coverage .hm image").count() == 1
        assert page.locator("#timeline .point").count() == 7
        assert page.locator("h1").bounding_box()["y"] < 200
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if state == "flagged":
            page.locator("#series select").select_option(index=1)
            page.locator("#series .legendtext", has_text="<b>x</b></script>").wait_for()
            assert "</script><script>" in page.locator("#timeline .annotation-text").first.text_content()
        assert FILE_NAME in page.locator("#dataset-list").inner_text()
        assert page.locator("main img, main a, main script").count() == 0 and page.title() != "run"


def assert_unhealthy(report, message):
    assert "not healthy" in report.get_text("summary") and message in report.get_text("summary")
    assert "bad" in report.page.get_element_by_id("summary").classes and not report.response["whole"]


def test_stale_model_is_on_the_first_screen(duckdb_warehouse, tmp_path):
    duckdb_warehouse.run("files", "add", DATA / "invented_lighthouses.csv")
    duckdb_warehouse.execute(
        "insert into raw_landing.downstream_models"
        " (node_id, schema_name, relation_name, state, sources_json, is_view, reads_mart, journal_seq)"
        " values ('model.wholesum.totals', 'main', 'totals', 'stale', '[]', false, true, 0)"
    )
    assert_unhealthy(Report(duckdb_warehouse, tmp_path / "report.html"), "older than the data that they read")


def test_failed_validation_is_on_the_first_screen(duckdb_warehouse, tmp_path):
    duckdb_warehouse.run("files", "add", DATA / "invented_lighthouses.csv")
    duckdb_warehouse.execute(
        "insert into raw_validation.results (subject_id, subject, check_name, item, observed,"
        " min_value, is_passed, run_id) select 's', 'main.t', 'volume', 'rows', 50, 75, false, run_id"
        " from raw_landing.runs"
    )
    report = Report(duckdb_warehouse, tmp_path / "report.html")
    assert_unhealthy(report, "1 check(s) failed in the latest validation of main.t")
    assert report.get_rows("failed-checks") == [["main.t", "volume", "rows", "50", "75", "–"]]


def test_accepted_data_is_not_shown_as_passed(warehouse, tmp_path):
    for count in 10, 2:
        (tmp_path / "shops.csv").write_text("shop,n\n" + "x,1\n" * count)
        warehouse.run("files", "add", tmp_path / "shops.csv", "--replace")
    warehouse.run("validate", "--accept", "--reason", "Most have closed")
    [(status, *_, reason)] = Report(warehouse, tmp_path / "report.html").get_rows("validated")
    assert (status, reason) == ("accepted", "Most have closed")


def test_error_of_a_file_that_was_never_scanned_is_left_out(duckdb_warehouse, tmp_path):
    (tmp_path / "cut.json").write_text('{"name": "Kari Nordmann", ')
    duckdb_warehouse.run("json", "ingest", "--input", tmp_path / "cut.json", status=1)
    error = duckdb_warehouse.fetch_scalar("select error_message from raw_landing.runs")
    report = Report(duckdb_warehouse, tmp_path / "report.html")
    assert "left out" in report.get_text("summary") and "left out" in report.get_text("runs")
    assert error not in report.page.text_content()


def test_output_must_be_html(duckdb_warehouse):
    result = duckdb_warehouse.run("report", "--output", duckdb_warehouse.home.journal_path, status=2)
    assert ".html" in result.stderr and not duckdb_warehouse.home.journal_path.exists()
