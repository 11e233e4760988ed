"""Writes docs/commands.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path

import click

from wholesum.cli.main import wholesum

PAGE = Path(__file__).parents[1] / "docs/commands.md"
INTRODUCTION = """# Commands

<!-- Written by `python scripts/write_command_reference.py`. Do not edit. -->

The exit status is 0 for success, 1 if anything failed, was rejected or was quarantined, and 2 for wrong usage. Logs and
progress bars go to stderr, and bars only to a terminal. `--verbose` logs each step, without data values or credentials.
In CSV output, text that a spreadsheet would run as a formula gets a leading apostrophe.

With `--json` after the command, stdout is one object: `schemaVersion` (1), `status` (`ok` or `error`), `command`,
`warnings`, `errors` (each with `code`, `message` and `hint`) and the command's own fields.
"""


def iter_commands(context: click.Context | None = None) -> Iterator[click.Context]:
    """Yield the context of each leaf command under `context` (default: the root)."""
    context = context or click.Context(wholesum, info_name="wholesum", terminal_width=110, max_content_width=110)
    group = context.command
    if not isinstance(group, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        yield from iter_commands(click.Context(group.get_command(context, name), context, name))


def render_reference() -> str:
    """Return the page."""
    return INTRODUCTION + "".join(
        f"\n## {context.command_path}\n\n```text\n{context.get_help()}\n```\n" for context in iter_commands()
    )


if __name__ == "__main__":
    PAGE.write_text(render_reference(), "utf-8")
