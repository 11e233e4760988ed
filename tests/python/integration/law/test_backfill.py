from datetime import UTC, datetime

import pytest

from support.law_acts import Act, write_export
from support.law_server import EXPIRED, FIREWALL, OVERLOADED, serve_normattiva, truncate_response
from support.loopback import Response

# The published columns, without run ids and the day of the last verification.
TABLES = {
    "ig_act": "*",
    "ig_source_ref": "*",
    "ig_act_source_map": "source_ref_id, act_id",
    "ig_version_state": "source_ref_id, version_tag, hash_akn, hash_json, hash_nir",
    "ig_act_build": "build_id, act_id, input_versions_json, original_payloads_json",
    "ig_node_interval": "*",
    "ig_content_blob": "*",
    "ig_metadata_delta": "*",
    "ig_missing_interval": "*",
    "citations": "*",
    "amendments": "*",
}


def make_act(number):
    act = Act(number=number).add_version(
        "2001-03-01", {"1": "1. Zero.", "2": f"1. Vedi {Act().format_link('la legge')}."}
    )
    for year in (2002, 2003, 2004, 2005):
        act.amend(f"{year}-01-01", {"1": f"1. Testo del {year}."}, by=Act(number=year, date=f"{year - 1}-12-01"))
    return act


def read_tables(warehouse):
    return {
        name: sorted(warehouse.fetch_all(f"select {columns} from law.{name}"), key=repr)
        for name, columns in TABLES.items()
    }


def get_results(response):
    return {act["act"].rpartition(";")[2]: act["result"] for act in response["acts"]}


@pytest.mark.long
def test_download_ingest_gaps_and_backfill_end_like_a_direct_ingest(warehouse, make_warehouse, tmp_path):
    complete, holed, lacking, partly, empty, amended = map(make_act, range(1, 7))
    with serve_normattiva(warehouse) as server:
        server.publish(
            complete.make_members()
            | holed.make_members(0, 1, 4)
            | lacking.make_members(1, 2)
            | partly.make_members(0, 4)
        )
        server.publish(dict.fromkeys(empty.make_members(0), b"<html>") | amended.make_members(0, 1, 2, 3))
        server.faults.update(
            search=[Response(status=429, headers={"Retry-After": "0"})],
            request=[FIREWALL, Response(status=529)],
            confirm=[Response(status=204), OVERLOADED],
            poll=[EXPIRED, Response(status=503)],
            download=[truncate_response],
        )
        for status in (1, 1, 0):
            warehouse.run("law", "download", "--type", "legge", "--year", "2001", "--no-build", status=status)
        assert not any(server.faults.values())
        warehouse.run("law", "ingest", "--no-build", status=1)

        server.publish(
            holed.make_members() | partly.make_members(0, 1, 2, 4) | empty.make_members() | amended.make_members()
        )
        server.acts[amended.codice].modified = datetime.now(UTC).date()
        warehouse.run("law", "download", "--updates", "--notices-only")
        reasons = {gap["codice"][-1]: gap["reason"] for gap in warehouse.run("law", "gaps", "--json").json["gaps"]}
        assert reasons == dict(
            zip("23456", "version_hole missing_original version_hole quarantined update_notice".split(), strict=True)
        )

        server.calls.clear()
        assert len(warehouse.run("law", "backfill", "--dry-run", "--json").json["acts"]) == 5 and not server.calls
        response = warehouse.run("law", "backfill", "--json", status=1).json
        assert get_results(response) == {
            f"{empty.gu_date}_{empty.codice}": "closed",
            **{"2": "closed", "3": "not available", "4": "narrowed", "6": "closed"},
        }
        assert sorted(export["numeroProvvedimento"] for export in server.exports) == [2, 3, 4, 5, 6]
        assert [error["code"] for error in response["errors"]] == ["NOT-AVAILABLE"] * 2

    direct = make_warehouse("duckdb", "law_direct")
    direct.run("law", "ingest", write_export(tmp_path / "all.zip", *(act.members for act in server.acts.values())))
    assert read_tables(warehouse) == read_tables(direct) and len(read_tables(warehouse)["ig_act"]) == 6


def test_backfill_keeps_the_format_rotates_acts_and_reports_a_blocked_request(duckdb_warehouse, tmp_path):
    first, second = make_act(1), make_act(2)
    duckdb_warehouse.run(
        "law",
        "ingest",
        write_export(tmp_path / "a.zip", first.make_members(0, 2, format="json"), second.make_members(0, 2)),
    )
    with serve_normattiva(duckdb_warehouse) as server:
        server.publish(first.make_members(0, 2, format="json"))
        duckdb_warehouse.run("law", "backfill", "--limit", "1", "--no-build")
        assert [request.json["formato"] for request in server.calls["request"]] == ["JSON"]
        planned = duckdb_warehouse.run("law", "backfill", "--dry-run", "--json").json["acts"]
        assert [act["act"] for act in planned] == [second.urn, first.urn]
        server.faults["search"] = [FIREWALL]
        response = duckdb_warehouse.run("law", "backfill", "legge 2/2001", "--json", status=1).json
        assert get_results(response) == {"2": "failed"} and response["errors"][0]["code"] == "UPSTREAM-BLOCKED"
