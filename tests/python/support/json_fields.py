"""One or more `--json` invocations of each command, on the stored home `format_1_project`, and their field types."""

import json
import shlex
import signal
from collections import defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime
from urllib.request import urlopen

from support.fire_responses import Bris, save_bris_import
from support.law_acts import Act, write_export
from support.law_server import serve_normattiva
from support.loopback import serve_loopback
from support.wfs_servers import Service, make_features

# By case name. Commands that only read come first, as later ones leave runs unbuilt.
COMMAND_LINES = {
    "status": "status --verify",
    "query": "query 'select 1 as number'",
    "query: error": "query 'select * from absent'",
    "query: usage error": "query",
    "report": "report --output {directory}/report.html",
    "docs": "docs --output {directory}/site",
    "serve": "serve --port 0",
    "init": "init {directory}/project",
    "law show": "law show 'legge 1/2001' --notes",
    "law show: article": "law show 'legge 1/2001' --article 1 --comma 2",
    "law show: gap": "law show 'legge 5/2001' --at 2002-06-01",
    "law history": "law history 'legge 1/2001'",
    "law history: article": "law history 'legge 1/2001' --article 2",
    "law diff": "law diff 'legge 1/2001' --from 2002-01-01 --to 2006-01-01",
    "law search": "law search comma",
    "law export": "law export --output {directory}/law.json",
    "law gaps": "law gaps",
    "law backfill: dry run": "law backfill --dry-run",
    "fire data": "fire data brask cause",
    "fire coverage": "fire coverage bris",
    "fire runs": "fire runs",
    "fire inspect": "fire inspect bris {directory}/reply.json --request {directory}/request.json",
    "fire ingest: dry run": "fire ingest bris --dim fuel --dry-run",
    "json export": "json export rides --output {directory}/rides.ndjson",
    "files list": "files list",
    "files show": "files show contacts",
    "files push": "files push budget --to {postgres_url}",
    "files add-wfs: list": "files add-wfs {wfs_url} --list",
    "law download: collections": "law download --list-collections",
    "validate": "validate budget",
    "build": "build --select ig_schema_meta",
    "rebuild": "rebuild",
    "law backfill": "law backfill",
    "law ingest": "law ingest {directory}/export.zip",
    "law download": "law download 'legge 2/2001' --refresh --no-build",
    "law download: updates": "law download --updates --notices-only --no-build",
    "law exclude": "law exclude 2005-05-10_005Z0009_ORIGINALE_V0.xml --reason Invented --no-build",
    "fire ingest": "fire ingest bris --dim fuel --filter bris.mission_type.brann_i_personbil --no-build",
    "fire undo": "fire undo 9a13aaf2cfeb --no-build",
    "fire import": "fire import bris {directory}/reply.json --request {directory}/request.json",
    "fire suggest": "fire suggest",
    "json ingest": "json ingest --input {directory}/orders.json --name orders --dbt --artifact-dir {directory}",
    "json ingest-and-wrap": "json ingest-and-wrap --input {directory}/trips.json --artifact-dir {directory}",
    "json wrap": "json wrap articles --artifact-dir {directory}",
    "json describe package": "json describe package --package-config {directory}/rides/rides_wrapper_package.json",
    "files add": "files add {directory}/prices.csv",
    "files add-wfs": "files add-wfs {wfs_url} --name stations",
    "files review": "files review contacts --reason Invented",
    "files remove": "files remove minutes",
    "demo": "demo",
}
# Command lines to run first, for a case that needs their result.
PREREQUISITES = {
    "json describe package": "json wrap rides --artifact-dir {directory}",
    "fire suggest": COMMAND_LINES["fire import"],
}
JSON_TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "number", bool: "boolean"}


class CommandRunner(ExitStack):
    """Writes the input files to `directory`, builds `warehouse`, and runs the loopback servers while it is open."""

    def __init__(self, warehouse, directory, postgres):
        super().__init__()
        self.warehouse = warehouse
        postgres.recreate_database("json_fields")
        self.placeholders = {
            "directory": directory,
            "postgres_url": postgres.get_url("json_fields"),
            "wfs_url": self.enter_context(serve_loopback(Service(make_features(2), hits=2))),
        }
        warehouse.env["WHOLESUM_FIRE_BRIS_URL"] = self.enter_context(
            serve_loopback(Bris([("Gass", 2020, "2020-03-01")]))
        )
        warehouse.env["WHOLESUM_FIRE_BRIS_INTERVAL_SECONDS"] = "0"
        act = Act(number=2).add_version("2001-03-01", {"1": "1. Zero."})
        law_service = self.enter_context(serve_normattiva(warehouse))
        law_service.publish(act.make_members())
        law_service.acts[act.codice].modified = datetime.now(UTC).date()
        law_service.collections["Codici", "M"] = list(law_service.acts.values())
        write_export(directory / "export.zip", Act(number=4).add_version("2001-03-01", {"1": "1. Uno."}).make_members())
        save_bris_import(directory, {("Gass", 2020): 2, ("Gasss", 2020): 1})
        (directory / "orders.json").write_text('[{"id": 1, "lines": [{"count": 2}]}]')
        (directory / "trips.json").write_text('[{"id": 1, "bike": {"gears": 3}, "stops": ["a"]}]')
        (directory / "prices.csv").write_text("item,price\ntea,1\n")
        act_with_gap = Act(number=5).add_version("2001-03-01", {"1": "1. Zero."})
        act_with_gap.amend("2002-01-01", {"1": "1. Uno."}).amend("2003-01-01", {"1": "1. Due."})
        warehouse.run(
            "law", "ingest", write_export(directory / "gap.zip", act_with_gap.make_members(0, 2)), "--no-build"
        )
        warehouse.run("build")

    def run_case(self, name):
        """The JSON object that the case's command prints."""
        if name in PREREQUISITES:
            self.warehouse.run(*self._split(PREREQUISITES[name]), status=None)
        arguments = [*self._split(COMMAND_LINES[name]), "--json"]
        if name != "serve":
            return self.warehouse.run(*arguments, status=None).json
        with self.warehouse.spawn(*arguments) as process:
            try:
                url = process.stderr.readline().split()[1]
                urlopen(f"{url}/openapi.json", timeout=60).close()
            finally:
                process.send_signal(signal.SIGINT)
            return json.loads(process.communicate()[0])

    def _split(self, command_line):
        return [argument.format(**self.placeholders) for argument in shlex.split(command_line)]


def collect_field_types(document):
    """The sorted JSON types other than null at each path, such as `datasets[].id`."""
    types = defaultdict(set)

    def add_types(path, value):
        types[path].update([] if value is None else [JSON_TYPES[type(value)]])
        if isinstance(value, dict):
            for key, child in value.items():
                add_types(f"{path}.{key}", child)
        elif isinstance(value, list):
            for child in value:
                add_types(f"{path}[]", child)

    for key, value in document.items():
        add_types(key, value)
    return {path: sorted(names) for path, names in sorted(types.items())}
