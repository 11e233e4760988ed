"""The law commands as real processes."""

import os
import signal
import subprocess
import sys
import threading
from datetime import date

from support.law_samples import load_sample_acts
from support.law_server import make_member, serve_normattiva, truncate_response
from wholesum.landing.archive import Archive


def test_a_killed_download_resumes_without_fetching_finished_windows(warehouse):
    with serve_normattiva(warehouse) as server:
        server.publish(
            make_member(1, date(1990, 1, 1)) | make_member(1, date(1991, 1, 1)) | make_member(1, date(1992, 1, 1))
        )
        killed = threading.Event()

        def kill_process(response):
            os.killpg(process.pid, signal.SIGKILL)
            killed.set()
            return truncate_response(response)

        server.faults["download"] = [None, kill_process]
        process = warehouse.spawn("law", "download", "--year", "1990-1992", "--no-build")
        process.communicate(timeout=120)
        assert killed.wait(5) and process.returncode == -signal.SIGKILL
        assert [
            window["status"]
            for window in warehouse.run("law", "download", "--year", "1990-1992", "--no-build", "--json").json[
                "windows"
            ]
        ][0] == "skipped"
    assert [export["annoProvvedimento"] for export in server.exports] == [1990, 1991, 1991, 1992]
    assert (
        warehouse.fetch_scalar("select count(*) from raw_downloads.files")
        == len(list(Archive(warehouse.home.archive_path).list_hashes()))
        == 3
    )


def test_show_imports_no_heavy_library(make_warehouse, target):
    warehouse = make_warehouse(target, template=load_sample_acts)
    code = "import sys; from wholesum.cli.main import run; run(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    with warehouse.activate():
        process = subprocess.run(
            [sys.executable, "-c", code, "law", "show", "art. 1 l. 7 del 3/2/2001"], capture_output=True
        )
    assert b"novanta" in process.stdout
    assert not {b"pandas", b"pyarrow", b"lxml", b"requests", b"yaml", b"dlt", b"dbt"} & set(process.stderr.split())
