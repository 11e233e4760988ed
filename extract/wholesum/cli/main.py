"""The `wholesum` command. A command's module is imported only when it is run."""

import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from wholesum.common.telemetry import disable_telemetry

# By command name: the module under wholesum.cli that defines it, and its line in `wholesum --help`.
COMMANDS = {
    "demo": ("demo", "Load invented data through the real pipelines."),
    "init": ("project", "Copy the dbt project, to edit its catalogs and models."),
    "build": ("project", "Run `dbt build` on this warehouse."),
    "status": ("status", "Check whether the warehouse is healthy."),
    "query": ("query", "Run read-only SQL."),
    "report": ("report", "Write the audit report as one HTML file."),
    "docs": ("docs", "Build and serve the dbt lineage site."),
    "validate": ("validate", "Check volumes and distributions with Great Expectations."),
    "serve": ("serve", "Serve the HTTP API."),
    "rebuild": ("rebuild", "Recreate the warehouse from the archive and the journal."),
    "law": ("law", "Italian legislation, in every version."),
    "fire": ("fire", "Norwegian fire statistics."),
    "json": ("json_tables", "JSON of any shape, as tables that reconstruct it."),
    "files": ("files", "CSV, spreadsheets and WFS layers."),
}


class LazyGroup(click.Group):
    """A group that imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the command names, in the order of `COMMANDS`."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import the command `cmd_name`, or return None if there is none."""
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"wholesum.cli.{COMMANDS[cmd_name][0]}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the command list of --help, without importing any command."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="wholesum")
@click.option("--verbose", is_flag=True, help="Log each step to stderr.")
def wholesum(verbose: bool) -> None:
    """Load public data into DuckDB or PostgreSQL, and show that nothing was lost.

    \b
    Examples:
      wholesum demo
      wholesum law ingest export.zip
      wholesum query "select * from audit.reconciliation"

    WHOLESUM_HOME (default ./warehouse) contains the archive and the DuckDB file. WHOLESUM_TARGET=postgres uses the
    server that the PG* variables name.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    disable_telemetry()
    try:
        return wholesum.main(list(arguments), "wholesum", standalone_mode=False) or 0
    except click.UsageError as error:
        from wholesum.cli.output import report_usage_error

        report_usage_error(error, as_json="--json" in arguments)
        return 2
    except click.Abort:
        return 1


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    # An ASCII locale is the default of a minimal container, not a user's choice.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding == "ascii":
        sys.stdout.reconfigure(encoding="utf-8")
    status = run(sys.argv[1:])
    # Otherwise the garbage collector scans every imported object at exit.
    gc.freeze()
    sys.exit(status)
