import copy
import json
from datetime import date

import pyarrow.parquet as pq
import pytest

from support.law_acts import write_export
from support.law_samples import AMENDER, DAYS, HOLED, MAIN, load_sample_acts
from wholesum.law.act_catalog import ActCatalog
from wholesum.law.read import export, resolve_state


@pytest.fixture(scope="module")
def warehouse(make_warehouse, target):
    """Shared by this module's tests, which only read it."""
    return make_warehouse(target, "law_read", template=load_sample_acts)


def run_law(warehouse, *arguments, status=0):
    return warehouse.run("law", *arguments, "--json", status=status).json


def list_node_ids(response):
    return [node["node_id"] for node in response["nodes"]]


def test_show_gives_each_day_its_nodes_in_reading_order(warehouse):
    annexes = ["codice/art_1", "codice/art_5", "accordo/art_5"]
    before, after = (run_law(warehouse, "show", MAIN.urn, "--at", day) for day in ("2005-05-31", "1/6/2005"))
    assert list_node_ids(before) == ["preamble", "capo_i", "art_1", "art_2", "art_10", "art_11", *annexes]
    assert list_node_ids(after) == ["preamble", "capo_i", "art_1", "art_1-novies", "art_2", "art_10", *annexes]
    assert "trenta" in before["nodes"][2]["text"] and "novanta" in after["nodes"][2]["text"]
    assert after["nodes"][4]["status"] == "repealed" and "notes" not in after["nodes"][3]
    assert (after["certain"], after["verified_to"], after["warnings"]) == (True, "2010-01-01", [])
    assert (after["title"], run_law(warehouse, "show", MAIN.urn)["title"]) == (MAIN.title, "Nuovo titolo.")
    assert "Art. 1. Termini\n1. Il termine e' di novanta giorni." in warehouse.run("law", "show", MAIN.urn).stdout


def test_notes_are_right_for_the_day(warehouse):
    for day, notes in {"2009-12-31": [], "2010-01-01": [{"label": "1", "text": "La Corte ha deciso."}]}.items():
        assert (
            run_law(warehouse, "show", MAIN.urn, "--article", "1 nonies", "--at", day, "--notes")["nodes"][0]["notes"]
            == notes
        )


@pytest.mark.parametrize(
    "arguments, node_id, text",
    [
        (["art. 1, comma 2, legge 3 febbraio 2001, n. 7"], "art_1", "2. L'attivita' dei documenti e' libera."),
        ([f"{MAIN.urn}~art2@originale"], "art_2", "1. Il silenzio vale assenso."),
        ([f"{MAIN.urn}~art11!vig=2002-01-01"], "art_11", "1. Norma che sparisce."),
        ([f"{MAIN.urn}:2~art5"], "accordo/art_5", "Patto."),
        ([MAIN.urn, "--article", "Codice/art. 1"], "codice/art_1", "Primo del codice."),
        ([MAIN.urn, "--article", "codice/art_5"], "codice/art_5", "Quinto."),
        (["l. 9/05", "--article", "Art. 1"], "art_1", "1. La legge e' modificata."),
    ],
)
def test_a_provision_is_found_as_people_name_it(warehouse, arguments, node_id, text):
    assert [(node["node_id"], node["text"]) for node in run_law(warehouse, "show", *arguments)["nodes"]] == [
        (node_id, text)
    ]


@pytest.mark.parametrize(
    "arguments, code",
    [
        (["show", "legge 7/2001"], "AMBIGUOUS-ACT"),
        (["show", "d.lgs. 9/2005"], "ACT-NOT-HELD"),
        (["show", "urn:nir:stato:legge:2001-02-03;7'; --%?"], "ACT-NOT-HELD"),
        (["show", MAIN.urn, "--article", "5"], "AMBIGUOUS-ARTICLE"),
        (["show", MAIN.urn, "--article", "9' or '?%"], "ARTICLE-NOT-FOUND"),
        (["show", f"{MAIN.urn}:9~art1"], "ARTICLE-NOT-FOUND"),
        (["show", MAIN.urn, "--article", "1", "--comma", "3"], "COMMA-NOT-FOUND"),
        (["show", MAIN.urn, "--comma", "1"], "ARTICLE-NEEDED"),
        (["show", f"{HOLED.urn}@originale"], "ORIGINAL-NOT-HELD"),
        (["diff", HOLED.urn, "--from", "2001-11-01"], "TEXT-NOT-HELD"),
        (["search", "%'"], "BAD-QUERY"),
        (["search", "parola " * 31], "BAD-QUERY"),
    ],
)
def test_an_unanswerable_request_has_an_error_code(warehouse, arguments, code):
    assert run_law(warehouse, *arguments, status=1)["errors"][0]["code"] == code


def test_a_bad_day_and_an_unbuilt_warehouse_are_explained(duckdb_warehouse):
    run_law(duckdb_warehouse, "show", MAIN.urn, "--at", "2005-02-30", status=2)
    duckdb_warehouse.execute("select 1")
    assert run_law(duckdb_warehouse, "show", MAIN.urn, status=1)["errors"][0]["code"] == "NOT-BUILT"


@pytest.mark.parametrize(
    "day, certain, texts, warning",
    [
        ("2000-01-01", True, [], "No text"),
        ("2001-11-01", False, [], "uncertain"),
        ("2002-01-01", True, ["1. Uno."], ""),
        ("2003-06-01", False, ["1. Uno."], "uncertain"),
        ("2004-01-01", True, ["1. Tre."], ""),
        ("2004-01-02", True, ["1. Tre."], "current up to 2004-01-01"),
    ],
)
def test_python_and_sql_agree_on_text_and_certainty(warehouse, day, certain, texts, warning):
    with warehouse.activate():
        state = resolve_state(HOLED.urn, date.fromisoformat(day), "1")
    assert (state.certain, [node.text for node in state.nodes]) == (certain, texts)
    assert warning in state.warnings[0] if warning else not state.warnings
    rows = warehouse.fetch_all("select certain, text, verified_to from law.article_at(?, '1', ?)", HOLED.urn, day)
    assert rows == [(certain, texts[0] if texts else None, date(2004, 1, 1))]


def test_the_sql_function_gives_every_node(warehouse):
    for day in DAYS:
        shown = {
            (node["node_id"], node["heading"], node["text"])
            for node in run_law(warehouse, "show", MAIN.urn, "--at", day)["nodes"]
        }
        assert set(warehouse.fetch_all("select node_id, heading, text from law.text_at(?, ?)", MAIN.urn, day)) == shown


def test_an_article_outside_its_life_is_empty_with_a_warning(warehouse):
    response = run_law(warehouse, "show", MAIN.urn, "--article", "11", "--at", "2006-01-01")
    assert response["nodes"] == [] and "no article 11" in response["warnings"][0]
    assert "codice/art_1" in run_law(warehouse, "show", MAIN.urn, "--article", "1", "--at", "2006-01-01")["warnings"][0]


def test_history_and_the_amendments_mart_agree(warehouse):
    periods = run_law(warehouse, "history", MAIN.urn)["intervals"]
    changes = [(period["node_id"], period["change"]) for period in periods if period["change"] != "first"]
    assert changes == [
        ("art_1", "modified"),
        ("art_1-novies", "inserted"),
        ("art_2", "repealed"),
        ("art_11", "removed"),
    ]
    rows = warehouse.fetch_all(
        "select node_id, change, amending_urn, effective_date from law.amendments where urn_nir = ?", MAIN.urn
    )
    expected = [(*change, None if "removed" in change else AMENDER.urn, date(2005, 6, 1)) for change in changes]
    assert sorted(rows) == sorted(expected)
    assert "legge:2005-05-10;9" in warehouse.run("law", "history", MAIN.urn, "--article", "2").stdout
    assert "art_1-novies" in warehouse.run("law", "history", MAIN.urn).stdout
    assert [
        period["certain"] for period in run_law(warehouse, "history", HOLED.urn, "--article", "1")["intervals"]
    ] == [
        False,
        True,
    ]


def test_citations_have_their_dates(warehouse):
    assert warehouse.fetch_all(
        "select urn_nir, node_id, valid_from, valid_to, cited_urn, cited_node_id from law.citations"
    ) == [(MAIN.urn, "art_10", date(2001, 3, 1), None, AMENDER.urn, "art_1")]


def test_diff_marks_words_and_ignores_notes(warehouse):
    printed = warehouse.run("law", "diff", MAIN.urn, "--from", DAYS[0], "--to", DAYS[2]).stdout
    assert "art_1 (modified)\n1. Il termine e' di [-trenta-] {+novanta+} giorni.\n\n" in printed
    changes = run_law(warehouse, "diff", MAIN.urn, "--from", DAYS[0])["changes"]
    assert [change["change"] for change in changes] == ["modified", "inserted", "repealed", "removed"]
    assert run_law(warehouse, "diff", MAIN.urn, "--from", DAYS[2], "--to", DAYS[3])["changes"] == []


@pytest.mark.parametrize(
    "query, day, expected",
    [
        ("trenta", DAYS[1], ["art_1"]),
        ("trenta", DAYS[2], []),
        ("TERMINE documento", DAYS[2], ["art_1", "art_1-novies"]),
        ("attività", DAYS[0], ["art_1"]),
        ('"vale assenso"', DAYS[0], ["art_2"]),
        ('"assenso vale"', DAYS[0], []),
        ("silen", DAYS[0], []),
        ("silen*", DAYS[0], ["art_2"]),
        ("abrogato", DAYS[2], []),
        ("heading", DAYS[0], []),
    ],
)
def test_search_finds_words_in_force_on_a_day(warehouse, query, day, expected):
    assert [hit["node_id"] for hit in run_law(warehouse, "search", query, "--at", day)["hits"]] == expected


def test_search_counts_limits_and_reports_gaps(warehouse):
    response = run_law(warehouse, "search", "termine", "--limit", "1", "--at", DAYS[2], "--act", MAIN.urn)
    assert (response["total"], len(response["hits"]), response["warnings"]) == (2, 1, [])
    response = run_law(warehouse, "search", "uno", "--at", "2003-06-01")
    assert not response["hits"][0]["certain"] and "1 act(s)" in response["warnings"][0]


def test_base_and_deltas_reconstruct_every_day(warehouse, monkeypatch):
    monkeypatch.setattr(export, "BATCH_INTERVALS", 5)
    documents = {act["urn"]: act for act in map(json.loads, warehouse.run("law", "export").stdout.splitlines())}
    assert list(documents) == [MAIN.urn, HOLED.urn, AMENDER.urn] and len(documents[HOLED.urn]["gaps"]) == 2
    for day in DAYS:
        nodes = copy.deepcopy(documents[MAIN.urn]["base"]["nodes"])
        for delta in [delta for delta in documents[MAIN.urn]["deltas"] if delta["date"] <= day]:
            nodes = {node_id: node for node_id, node in nodes.items() if node_id not in delta["removed"]}
            nodes |= {node_id: nodes.get(node_id, {}) | fields for node_id, fields in delta["nodes"].items()}
        shown = run_law(warehouse, "show", MAIN.urn, "--at", day, "--notes")
        assert {node_id: (node["follows"], node["text"], node["notes"]) for node_id, node in nodes.items()} == {
            node["node_id"]: (before, node["text"], node["notes"])
            for before, node in zip([None, *list_node_ids(shown)], shown["nodes"], strict=False)
        }


def test_parquet_and_markdown(warehouse, tmp_path):
    path = tmp_path / "law.parquet"
    run_law(warehouse, "export", "-o", path)
    assert pq.read_table(path).num_rows == warehouse.fetch_scalar("select count(*) from law.ig_node_interval")
    assert run_law(warehouse, "export", "-o", path, status=1)["errors"][0]["code"] == "FILE-EXISTS"
    run_law(warehouse, "export", HOLED.urn, "-o", path, "--force", "--at", "2003-06-01")
    assert pq.read_table(path, columns=["text", "certain"]).to_pylist()[-1] == {"text": "1. Uno.", "certain": False}
    assert list(tmp_path.iterdir()) == [path]
    markdown = warehouse.run("law", "export", MAIN.urn, "--format", "markdown", "--at", DAYS[3], "--notes").stdout
    assert "### Art. 1. Termini\n\n1\\. Il termine e' di novanta giorni.\n" in markdown
    assert r"\<b\>\*sempre\*\</b\>" in markdown and "> Note (1): La Corte" in markdown


@pytest.mark.long
def test_marts_follow_a_changed_act_and_survive_a_full_refresh(make_warehouse, target, tmp_path):
    warehouse = make_warehouse(target, template=load_sample_acts)

    def read_marts():
        return [
            sorted(warehouse.fetch_all(f"select * from law.{name}"), key=repr) for name in ("citations", "amendments")
        ]

    changed = copy.deepcopy(MAIN).amend("2012-01-01", {"10": "1. Nessun rinvio.", "2": "1. Torna."})
    warehouse.run("law", "ingest", write_export(tmp_path / "next.zip", changed.make_members(3)))
    assert warehouse.fetch_all("select valid_to from law.citations") == [(date(2012, 1, 1),)]
    new = warehouse.fetch_all(
        "select node_id, change from law.amendments where effective_date = '2012-01-01' order by 1"
    )
    assert new == [("art_10", "modified"), ("art_2", "restored")]
    incremental = read_marts()
    warehouse.execute("create view main_view as select * from law.citations; update law.amendments set change = 'x'")
    assert warehouse.run_dbt("run", "--select", "tag:law", "--full-refresh").success
    assert read_marts() == incremental and warehouse.fetch_scalar("select count(*) from main_view") == 1
    assert warehouse.fetch_scalar("select text from law.article_at(?, '2', date '2012-01-01')", MAIN.urn) == "1. Torna."


def test_the_name_seed_can_be_joined_in_sql(warehouse):
    sql = "select urn_nir from staging.seed_law__act_names where act_name = 'c.p.'"
    assert warehouse.fetch_scalar(sql) == ActCatalog().find_named_act("c.p.").urn
    types = warehouse.fetch_all("select act_type from staging.seed_law__act_types")
    assert sorted(act_type for act_type, in types) == sorted(ActCatalog().list_types())
