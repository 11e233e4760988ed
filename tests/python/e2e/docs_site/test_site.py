import re
import signal
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support.browser import open_page
from support.files_inputs import find_files_containing
from wholesum.demo.samples import DATA
from wholesum.docs_site.building import HEAD, check_site_directory


@pytest.fixture(scope="module")
def served_site(make_warehouse):
    """The real command, on a warehouse in which nothing has been built."""
    warehouse = make_warehouse("duckdb", "site")
    with warehouse.spawn("docs", "--port", "0") as process:
        try:
            output = process.stderr.readline() + process.stderr.readline()
            match = re.search(r"http://\S+", output)
            assert match, output
            yield warehouse, match[0]
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def get_status(url, path, **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_browser_finds_the_overview_and_a_lineage_that_reads_left_to_right(served_site, browser):
    with open_page(browser, served_site[1]) as page:
        page.get_by_role("heading", name="How to read a graph").wait_for()
        page.get_by_role("link", name="Graph", exact=True).nth(1).click()
        graph = "[...document.querySelectorAll('div')].find(element => element._cyreg)?._cyreg.cy"
        path = ["source.wholesum.fire.buckets", "model.wholesum.int_fire__violations", "model.wholesum.fact_yearly"]
        page.wait_for_function(
            f"ids => ids.map(id => {graph}?.$id(id).position('x')).every((x, i, all) => !i || x > all[i - 1])",
            arg=path,
        )
        assert page.locator("canvas").last.is_visible()


def test_only_the_sites_own_files_are_served(served_site):
    url = served_site[1]
    assert urlsplit(url).hostname == "127.0.0.1"
    assert [get_status(url, path) for path in ("/", "/manifest.json?cb=1", "/catalog.json")] == [200] * 3
    others = ("/dbt.log", "/partial_parse.msgpack", "/compiled/", "/../../wholesum.duckdb")
    assert {get_status(url, path) for path in others} == {404}
    assert get_status(url, "/manifest.json", Host="elsewhere.example") == 400


def test_warehouse_can_be_written_while_the_site_is_served(served_site):
    warehouse = served_site[0]
    warehouse.env["WHOLESUM_WAREHOUSE_LOCK_WAIT_SECONDS"] = "0"
    warehouse.run("files", "add", DATA / "invented_lighthouses.csv")
    assert warehouse.fetch_scalar("select count(*) from app.data_sources") == 1


def test_port_in_use_is_named(duckdb_warehouse):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = duckdb_warehouse.run("docs", "--port", listener.getsockname()[1], status=1)
    assert "cannot be used" in result.stderr and "--port 0" in result.stderr


def test_site_is_written_and_freshness_warns_on_an_empty_postgres(make_warehouse, tmp_path):
    warehouse = make_warehouse("postgres", "report")
    (tmp_path / "index.html").write_text(f"{HEAD} of release 1")
    warehouse.run("docs", "--output", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"index.html", "manifest.json", "catalog.json"}
    assert "Content-Security-Policy" in (tmp_path / "index.html").read_text("utf-8")
    assert "model.wholesum.reconciliation" in (tmp_path / "catalog.json").read_text("utf-8")
    check_site_directory(tmp_path)
    (tmp_path / "catalog.json").write_text("edited")
    assert "would overwrite" in warehouse.run("docs", "--output", tmp_path, status=1).stderr
    # The parse is cached by now, so this is cheap here.
    freshness = warehouse.run_dbt("source", "freshness")
    assert freshness.success and [str(result.status) for result in freshness.result.results] == ["warn", "warn"]


@pytest.mark.long
def test_site_leaves_out_a_flagged_dataset_until_it_is_reviewed(duckdb_warehouse, tmp_path):
    (tmp_path / "users.json").write_text('{"ola.hansen@example.org": {"age": 44}}')
    duckdb_warehouse.run("json", "ingest", "--input", tmp_path / "users.json", "--artifact-dir", tmp_path, "--dbt")
    assert "files review" in duckdb_warehouse.run("docs", "--output", tmp_path / "site").stderr
    assert find_files_containing(tmp_path / "site", "hansen") == []
    duckdb_warehouse.run("files", "review", "users", "--reason", "Invented")
    duckdb_warehouse.run("docs", "--output", tmp_path / "site")
    assert "manifest.json" in find_files_containing(tmp_path / "site", "hansen")


def test_a_foreign_page_is_not_overwritten(duckdb_warehouse, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "would overwrite" in duckdb_warehouse.run("docs", "--output", tmp_path, status=1).stderr
    assert (tmp_path / "index.html").read_text() == "mine"


def test_project_that_does_not_parse_gives_an_error(duckdb_warehouse, tmp_path):
    (duckdb_warehouse.project / "dbt_project.yml").write_text("name: wholesum\nmodels: [")
    assert "The site was not built" in duckdb_warehouse.run("docs", "--output", tmp_path / "site", status=1).stderr
    assert not (tmp_path / "site").exists()
