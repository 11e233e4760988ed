import json
import random
from datetime import UTC, datetime

import pytest

from support.law_acts import REPEALED, Act, Article, write_export
from support.law_tables import read_intervals, read_published_rows, select_nodes_at
from wholesum.landing.journal import Journal
from wholesum.law import loading, source
from wholesum.law.exclusions import list_excluded_hashes
from wholesum.law.parse import tasks
from wholesum.transform.dbt_runner import build_domain
from wholesum.workspace import open_session


def make_three_versions(number):
    act = Act(number).add_version("2001-03-01", {"1": "Uno.", "2": "Due."})
    return act.amend("2005-06-01", {"1": "Primo."}, by=Act(9, "2005-05-10")).amend("2010-01-01", {"2": REPEALED})


COMPLETE, HOLE, LATE, TRUNCATED, UNREAD, JSON, MIXED, WEBSITE, COPIED, FETCHED, NOTICED = map(
    make_three_versions, range(1, 12)
)
COMPLETE.amend("2012-01-01", {"3": f"Vedi {HOLE.format_link('la legge 2', '2-bis')}."}, title='Nuovo "titolo"')


def load_scenarios(warehouse):
    """Ingest one act for each kind of defect, and keep the last command's output in the project."""
    directory = warehouse.project.parent
    first = write_export(
        directory / "first.zip",
        *(
            COMPLETE.make_members(),
            HOLE.make_members(0, 2),
            LATE.make_members(1, 2),
            COPIED.make_members(),
            NOTICED.make_members(),
        ),
        TRUNCATED.make_members(0, 1)
        | {TRUNCATED.get_member_name(2): TRUNCATED.to_akn(2)[:700], UNREAD.get_member_name(0): b""},
        {JSON.get_member_name(0, "json"): JSON.to_json(0, ends="2005-05-31")},
        MIXED.make_members(0) | MIXED.make_members(format="json"),
        {
            f"20010203_{WEBSITE.codice}_VIGENZA_{day}.xml": WEBSITE.to_akn(n)
            for n, day in [(0, 20030101), (2, 20200101)]
        },
    )
    corrected = {COPIED.get_member_name(1): COPIED.to_akn(1).replace(b"Primo.", b"Corretto.")}
    blanked = {COPIED.get_member_name(0): COPIED.to_akn(0).replace(b"<content><p>Due.</p></content>", b"<content/>")}
    warehouse.run("law", "ingest", first, "--no-build", status=1)
    warehouse.run("law", "ingest", write_export(directory / "second.zip", corrected, blanked), "--no-build")
    fetched = write_export(directory / "fetched.zip", FETCHED.make_members())
    warehouse.run("law", "ingest", fetched, "--no-build")
    sha256 = Journal(warehouse.home.journal_path).list_entries()[-1].inputs[0]
    obtained_at = datetime(2021, 5, 4, 23, tzinfo=UTC)
    warehouse.execute(
        "insert into raw_downloads.files (sha256, export_mode, obtained_at) values (?, 'M', ?)", sha256, obtained_at
    )
    for act in (FETCHED, NOTICED):
        warehouse.execute(
            "insert into raw_downloads.update_notices (gu_date, codice, modified_date)"
            " values (date '2001-02-03', ?, date '2020-02-02')",
            act.codice,
        )
    (warehouse.project / "response.json").write_text(warehouse.run("law", "ingest", first, "--json", status=1).stdout)


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.long)])
def target(request):
    return request.param


@pytest.fixture
def loaded(make_warehouse, target):
    warehouse = make_warehouse(target, template=load_scenarios)
    warehouse.response = json.loads((warehouse.project / "response.json").read_text())
    return warehouse


def test_bad_members_are_named_and_the_rest_is_published(loaded):
    assert [error["code"] for error in loaded.response["errors"]] == ["QUARANTINED-CUT-OFF", "QUARANTINED-EMPTY"]
    assert TRUNCATED.get_member_name(2) in loaded.response["errors"][0]["message"]
    assert loaded.response["published"]["acts"] == 10
    assert loaded.fetch_scalar("select count(*) from audit.reconciliation where status = 'incomplete'") == 2


def test_gaps(loaded):
    gaps = loaded.run("law", "gaps", "--json").json["gaps"]
    assert [(gap["codice"], gap["reason"], gap["missing_from"], gap["missing_to"]) for gap in gaps] == [
        (HOLE.codice, "version_hole", "2001-03-02", "2010-01-01"),
        (LATE.codice, "missing_original", "2001-03-01", "2005-06-01"),
        (TRUNCATED.codice, "quarantined", "2010-01-01", None),
        (UNREAD.codice, "quarantined", "2001-02-03", None),
        (JSON.codice, "validity_ended", "2005-06-01", None),
        (MIXED.codice, "other_series", "2005-06-01", None),
        (WEBSITE.codice, "unnumbered", "2003-01-02", "2010-01-01"),
        (NOTICED.codice, "update_notice", "2010-01-02", None),
    ]
    table = loaded.run("law", "gaps", HOLE.urn).stdout
    assert "1 version(s) are missing after ORIGINALE_V0" in table and LATE.urn not in table
    assert "ACT-NOT-HELD" in loaded.run("law", "gaps", "urn:nir:stato:legge:1900-01-01;1", "--json", status=1).stdout


def test_verified_to_claims_no_more_than_is_known(loaded):
    days = dict(loaded.fetch_all("select urn_nir, verified_to from law.ig_act join law.ig_act_build using (act_id)"))
    assert [str(days[act.urn]) for act in (COMPLETE, WEBSITE, FETCHED)] == ["2012-01-01", "2020-01-01", "2021-05-04"]


def test_a_later_copy_wins_unless_it_lost_text(loaded):
    rows = read_intervals(loaded, COPIED.urn)
    texts = [[node["text"] for node in select_nodes_at(rows, day)[1:]] for day in ("2002-01-01", "2006-01-01")]
    assert texts == [["Uno.", "Due."], ["Corretto.", "Due."]]
    assert "lack text" in loaded.response["warnings"][0]


def test_metadata_amending_acts_and_references(loaded):
    deltas = loaded.fetch_all(
        "select set_json from law.ig_metadata_delta join law.ig_act_build using (build_id)"
        " join law.ig_act using (act_id) where urn_nir = ? order by effective_date",
        COMPLETE.urn,
    )
    first, second = (json.loads(delta) for delta, in deltas)
    assert (first["entry_into_force"], second) == ("2001-03-01", {"title": 'Nuovo "titolo"'})
    _, one, _, three = select_nodes_at(read_intervals(loaded, COMPLETE.urn), "2013-01-01")
    assert one["updates"] == [{"urn": "urn:nir:stato:legge:2005-05-10;9", "published": "2005-05-10", "basis": "new"}]
    assert three["references"] == [{"urn": HOLE.urn, "article": "art_2-bis", "text": "la legge 2"}]


def test_landing_twice_adds_no_run(loaded):
    assert loaded.response["run_id"] is None and loaded.fetch_scalar("select count(*) from law.ig_run") == 3


@pytest.mark.long
def test_exclude_withdraws_a_member_and_undo_restores_it(loaded):
    before = read_published_rows(loaded)
    name = COPIED.get_member_name(1).rpartition("/")[2]
    assert "matches several files" in loaded.run("law", "exclude", name, status=1).stderr
    assert "No ingested file" in loaded.run("law", "exclude", "absent.xml", status=1).stderr
    loaded.run("law", "exclude", FETCHED.get_member_name(2), "--no-build")
    loaded.run("law", "exclude", "second.zip", "--reason", "wrong")
    members = loaded.fetch_all("select file_sha256, member_sha256, outcome = 'excluded' from audit.law_members")
    excluded = list_excluded_hashes(Journal(loaded.home.journal_path))
    assert len(excluded) == 2 and all(bool(excluded & set(hashes)) == is_excluded for *hashes, is_excluded in members)
    assert "Corretto." not in [row["text"] for row in read_intervals(loaded, COPIED.urn)]
    assert "update_notice" in loaded.run("law", "gaps", FETCHED.urn).stdout
    assert "already excluded" in loaded.run("law", "exclude", "second.zip", "--no-build").stdout
    loaded.run("law", "exclude", FETCHED.get_member_name(2), "--undo", "--no-build")
    loaded.run("law", "exclude", "second.zip", "--undo")
    assert read_published_rows(loaded) == before


def test_another_schema_version_is_rejected(loaded):
    loaded.execute("update law.ig_schema_meta set value = '6.0'")
    for command in ("ingest", "gaps"):
        assert "schema version 6.0" in loaded.run("law", command, status=1).stderr


def test_paths_that_contain_no_law(duckdb_warehouse, tmp_path):
    assert "does not exist" in duckdb_warehouse.run("law", "ingest", tmp_path / "absent.zip", status=1).stderr
    assert "contains no .xml" in duckdb_warehouse.run("law", "ingest", tmp_path, status=1).stderr


def test_an_interrupted_ingest_resumes_without_parsing_again(duckdb_warehouse, tmp_path, monkeypatch):
    export = write_export(tmp_path / "a.zip", *(make_three_versions(number).make_members() for number in range(1, 6)))
    monkeypatch.setattr(tasks, "TASK_BYTES", 1)
    monkeypatch.setattr(loading, "CHECKPOINT_BYTES", 1)
    parse_task = source.parse_task

    def parse_or_interrupt(task, *rest):
        if task.first_batch_id > 9:
            raise KeyboardInterrupt
        return parse_task(task, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(source, "parse_task", parse_or_interrupt)
        duckdb_warehouse.run("law", "ingest", export, "--workers", 1, status=1)
    assert duckdb_warehouse.fetch_scalar("select count(*) from raw_normattiva.snapshots") == 9
    assert duckdb_warehouse.run("law", "ingest", export, "--json").json["published"] == {
        "acts": 5,
        "versions": 15,
        "gaps": 0,
    }
    assert [
        duckdb_warehouse.fetch_scalar(f"select count(*) from raw_normattiva.{table}")
        for table in ("snapshots", "members")
    ] == [
        15,
        15,
    ]


@pytest.mark.long
def test_a_long_wording_is_complete_although_it_is_stored_in_parts(warehouse, tmp_path):
    texts = {str(n): "x" * n + 'è€𝔸 "a\\b", {NULL} ' * 900 + "Fine." for n in range(1, 30)}
    act = Act().add_version("2001-03-01", texts)
    warehouse.run("law", "ingest", write_export(tmp_path / "long.zip", act.make_members()))
    assert {row["number"]: row["text"] for row in read_intervals(warehouse, act.urn) if row["number"]} == texts
    parts = [
        part for row in warehouse.fetch_all("select payload_parts from raw_normattiva.node_texts") for part in row[0]
    ]
    assert len(parts) > 4 * len(texts) and max(len(part.encode()) for part in parts) < 4096

    warehouse.execute("update raw_normattiva.node_texts set payload_parts = payload_parts[1:2]")
    assert (
        "json"
        in warehouse.run_dbt("run", "--select", "int_law__wordings", "ig_content_blob", "--full-refresh")
        .result[0]
        .message.lower()
    )


@pytest.mark.long
def test_the_memory_limit_of_the_steps_does_not_outlast_them(duckdb_warehouse, tmp_path):
    duckdb_warehouse.run("law", "ingest", write_export(tmp_path / "act.zip", COMPLETE.make_members()), "--no-build")
    with open_session(duckdb_warehouse.home) as session, session.connect() as database:
        database.execute("set memory_limit = '3GB'")
        before = database.fetch_scalar("select memory_limit from pragma_database_size()")
        assert not build_domain(session, "law").errors
        assert database.fetch_scalar("select memory_limit from pragma_database_size()") == before


@pytest.mark.long
def test_a_wording_with_no_payload_is_rejected(warehouse, tmp_path):
    warehouse.run("law", "ingest", write_export(tmp_path / "act.zip", COMPLETE.make_members()), "--no-build")
    warehouse.execute("update raw_normattiva.node_texts set payload_parts = null")
    results = warehouse.run_dbt("run", "--select", "+ig_content_blob").result
    [message] = [result.message for result in results if result.status == "error"]
    assert "json" in message.lower()


@pytest.mark.long
def test_notes_of_about_4_kb_are_published_unchanged_on_duckdb(duckdb_warehouse, tmp_path):
    """DuckDB corrupts some values just under 4,096 bytes, and counts each longer one as 256 kB of memory."""
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghilmnopqrstuvz", k=6)) for _ in range(300)]
    sizes = [200] * 3000 + [*range(3920, 4040)] * 4 + [5000] * 2000
    notes = [
        " ".join(rng.choices(words, k=size // 7 + 1))[:size] + "".join(rng.sample("àè€«»§QXZ#", 8)) for size in sizes
    ]
    articles = {str(number): Article("Testo.", notes=(("1", note),)) for number, note in enumerate(notes, 1)}
    act = Act().add_version("2001-03-01", articles)
    duckdb_warehouse.run("law", "ingest", write_export(tmp_path / "notes.zip", act.make_members()))
    rows = [row for row in read_intervals(duckdb_warehouse, act.urn) if row["number"]]
    assert sorted(row["observations"][0]["notes"][0]["text"] for row in rows) == sorted(notes)
    storage = "pragma_storage_info('law.ig_node_interval') where column_name = 'observations_json'"
    assert ("FSST",) not in duckdb_warehouse.fetch_all(f"select compression from {storage}")
