"""Converts the errors of the `json` commands to the table-family contract's form, with passwords masked."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from wholesum.cli.output import Output
from wholesum.common.errors import WholesumError

CONTRACT_CODES = {
    "WORKER-DIED": "SUBPROCESS-FAILED",
    "FILESYSTEM-ERROR": "INGEST-LOCAL-FILESYSTEM-ERROR",
    "DATABASE-ERROR": "INGEST-DATABASE-IMPORT-ERROR",
    "DATABASE-UNREACHABLE": "INGEST-DATABASE-IMPORT-ERROR",
}
PASSWORD_IN_URL = re.compile(r"(://[^:/]*:).*@", re.DOTALL)


def mask_passwords(arguments: list[str]) -> list[str]:
    """Return `arguments` with each password replaced by `***`."""
    return [
        "***"
        if previous == "--password"
        else re.sub("(?s)^(--password=).*", r"\1***", PASSWORD_IN_URL.sub(r"\1***@", argument))
        for previous, argument in zip(["", *arguments], arguments, strict=False)
    ]


class ContractError(WholesumError):
    """An error with the masked command line that reproduces it."""

    argv: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return the standard fields, with the contract's `likelyFix` and `repro`."""
        return super().to_dict() | {"likelyFix": self.hint, "repro": {"argv": self.argv}}


class JsonGroup(click.Group):
    """The `json` group, which masks passwords in the recorded command line and in usage errors."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Record the masked command line, then parse `args`."""
        ctx.meta["json.argv"] = [*ctx.command_path.split(), *mask_passwords(args)]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand."""
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.message = PASSWORD_IN_URL.sub(r"\1***@", error.message)
            raise


def convert_contract_errors(function: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command, below `with_output`, so that its errors have the contract's codes and fields."""

    @functools.wraps(function)
    def run_command(out: Output, **options: Any) -> None:
        try:
            function(out, **options)
        except WholesumError as error:
            raise _to_contract_error(error) from error
        out.errors[:] = map(_to_contract_error, out.errors)

    return run_command


def _to_contract_error(error: WholesumError) -> ContractError:
    # A URL that was meant for --exasol may have been parsed as a file name.
    message = re.sub(r"(exasol:/+[^:/]*:).*@", r"\1***@", error.message)
    converted = ContractError(CONTRACT_CODES.get(error.code, error.code), message, error.hint)
    converted.argv = click.get_current_context().meta["json.argv"]
    return converted
