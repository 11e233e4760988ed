"""The output of a command: text or, with --json, one object."""

import functools
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar, cast

import click

from wholesum.cli.formats import escape_control_characters, format_json, format_table
from wholesum.common.errors import WholesumError, to_user_error
from wholesum.common.results import CommandResult, PersonalDataWarning

logger = logging.getLogger(__name__)
MAX_DISPLAYED_MESSAGES = 20
Parameters = ParamSpec("Parameters")
Result = TypeVar("Result", bound=CommandResult)


class Output:
    """Prints a command's text, and collects its --json fields, warnings and errors."""

    def __init__(self, command: str, as_json: bool) -> None:
        self.command = command
        self.as_json = as_json
        # The command's own fields in the JSON object.
        self.fields: dict[str, Any] = {}
        self.warnings: list[str] = []
        # Any error makes the exit status 1.
        self.errors: list[WholesumError] = []

    def echo(self, text: str = "") -> None:
        """Print a line to stdout, unless the output is JSON."""
        if not self.as_json:
            click.echo(escape_control_characters(text))

    def print_table(self, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Print a table to stdout, unless the output is JSON."""
        if not self.as_json:
            click.echo(format_table(columns, rows))

    def call_api(
        self, method: Callable[Parameters, Result], *arguments: Parameters.args, **keywords: Parameters.kwargs
    ) -> Result:
        """Call `method` and take over its result's fields, warnings and errors, also if it partly failed."""
        try:
            result = method(*arguments, **keywords)
        except WholesumError as error:
            if error.result is None:
                raise
            result = cast(Result, error.result)
        self.errors += result.errors
        self.warnings += result.warnings
        self.fields.update(result.to_dict())
        return result

    def finish(self) -> None:
        """Print the JSON object to stdout, or else the warnings and errors to stderr."""
        if self.as_json:
            envelope = {
                "schemaVersion": 1,
                "status": "error" if self.errors else "ok",
                "command": self.command,
                "warnings": self.warnings,
                "errors": [error.to_dict() for error in self.errors],
            }
            click.echo(format_json(envelope | self.fields))
            return
        _print_messages("Warning", self.warnings)
        _print_messages("Error", [f"{error.message}\n{error.hint}".rstrip() for error in self.errors])


class _WarningHandler(logging.Handler):
    """Adds logged warnings to the command's own. Any writing command can replay the journal, which logs them."""

    def __init__(self, out: Output) -> None:
        super().__init__(logging.WARNING)
        self.out = out

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self.out.warnings:
            self.out.warnings.append(record.getMessage())


class _VerboseHandler(logging.Handler):
    """Prints the records below WARNING to stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            timestamp = time.strftime("%H:%M:%S", time.gmtime(record.created))
            line = f"{timestamp} {record.levelname} {record.name}: {record.getMessage()}"
            click.echo(escape_control_characters(line), err=True)


@contextmanager
def _capture_logs(out: Output, verbose: bool) -> Iterator[None]:
    """Only Wholesum's own logger is enabled: those of the libraries can print URLs, SQL and row values."""
    package_logger = logging.getLogger("wholesum")
    previous_level = package_logger.level
    handlers = [_WarningHandler(out), *([_VerboseHandler()] if verbose else [])]
    if verbose:
        package_logger.setLevel(logging.DEBUG)
    for handler in handlers:
        package_logger.addHandler(handler)
    try:
        yield
    finally:
        package_logger.setLevel(previous_level)
        for handler in handlers:
            package_logger.removeHandler(handler)


def _print_messages(label: str, messages: list[str]) -> None:
    displayed = [
        message
        for index, message in enumerate(messages)
        if index < MAX_DISPLAYED_MESSAGES or isinstance(message, PersonalDataWarning)
    ]
    for message in displayed:
        click.echo(f"{label}: {escape_control_characters(message)}", err=True)
    if len(messages) > len(displayed):
        click.echo(f"{len(messages) - len(displayed)} more; --json lists them all.", err=True)


def with_output(function: Callable[..., None]) -> Callable[..., None]:
    """The innermost decorator of every command. Adds --json and --verbose, passes an `Output`, and reports errors."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @click.option("--verbose", is_flag=True, help="Log each step to stderr.")
    @functools.wraps(function)
    def run_command(as_json: bool, verbose: bool, **options: Any) -> None:
        context = click.get_current_context()
        out = Output(context.command_path.removeprefix("wholesum "), as_json)
        context.with_resource(_capture_logs(out, verbose or context.find_root().params.get("verbose", False)))
        logger.info("Running `%s`.", context.command_path)
        try:
            function(out, **options)
        except click.UsageError:
            raise
        except BrokenPipeError:
            # The reader, such as `head`, has closed the pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, WholesumError) and error.code == "ARGPARSE-ERROR":
                raise click.UsageError(f"{error.message} {error.hint}".rstrip(), context) from error
            if os.environ.get("WHOLESUM_DEBUG") and not isinstance(error, WholesumError):
                raise
            out.errors.append(to_user_error(error))
        logger.info("Finished with %d error(s) and %d warning(s).", len(out.errors), len(out.warnings))
        out.finish()
        context.exit(1 if out.errors else 0)

    return run_command


def report_usage_error(error: click.UsageError, as_json: bool) -> None:
    """Print `error` as click does or, if `as_json`, as a JSON object with the code ARGPARSE-ERROR."""
    if not as_json:
        error.show()
        return
    out = Output("parse", as_json)
    command = error.ctx.command_path if error.ctx else "wholesum"
    out.errors.append(WholesumError("ARGPARSE-ERROR", error.format_message(), f"See `{command} --help`."))
    out.finish()
