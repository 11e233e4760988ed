"""Selects the reader for a content type. Each reader is imported on first use."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath

from wholesum.common.errors import WholesumError
from wholesum.files.names import make_unique_names
from wholesum.files.options import Options
from wholesum.files.raw_table import INCOMPLETE_EXPORT_HINT, RawTable
from wholesum.files.readers import containers, formats

# A longer base name would leave too little of a table name for the sheet.
MAX_BASE_NAME_LENGTH = 40


def list_table_names(
    path: Path, content_type: str, base_name: str, sheets: Sequence[str], temp_directory: Path | None = None
) -> dict[str | None, str]:
    """Return the table name for each part of the file: each selected sheet, or None for other formats.

    Empty `sheets` selects every sheet that has a value. Raises NO-SUCH-SHEET for a name that matches none of them.
    """
    if content_type in formats.CONTAINER_TYPES:
        return _list_member_table_names(path, content_type, base_name, sheets, temp_directory)
    if content_type not in formats.WORKBOOK_TYPES:
        return {None: base_name}
    from wholesum.files.readers.workbooks import open_workbook

    with closing(open_workbook(path, content_type)) as workbook:
        available = [sheet.name for sheet in workbook.sheets if not workbook.is_empty(sheet)]
    if not available:
        raise WholesumError("EMPTY-FILE", "All its sheets are empty.", INCOMPLETE_EXPORT_HINT)
    requested = {name.lower() for name in sheets}
    if unknown := requested - {name.lower() for name in available}:
        raise WholesumError(
            "NO-SUCH-SHEET", f"It has no sheet {min(unknown)} with values.", f"Choose from: {', '.join(available)}."
        )
    selected = [name for name in available if not requested or name.lower() in requested]
    if len(selected) == 1:
        return {selected[0]: base_name}
    table_names = make_unique_names([f"{base_name[:MAX_BASE_NAME_LENGTH]} {name}" for name in selected], "dataset")
    return dict(zip(selected, table_names, strict=True))


def _list_member_table_names(
    path: Path, content_type: str, base_name: str, sheets: Sequence[str], temp_directory: Path | None
) -> dict[str | None, str]:
    """List the tables of a gzip or ZIP file. Each of `sheets` selects a member, or a sheet of its workbooks."""
    requested, available, labels = {name.lower() for name in sheets}, dict[str, str](), {}
    for member in containers.list_members(path, content_type).names:
        with containers.unpack_member(path, content_type, member, temp_directory) as (member_path, member_type):
            inner_names = list_table_names(member_path, member_type, PurePosixPath(member).stem, ())
        for inner_part, label in inner_names.items():
            names = {name.lower(): name for name in (member, inner_part) if name}
            available |= names
            if not requested or requested & set(names):
                labels[containers.join_part(member, inner_part)] = f"{base_name[:MAX_BASE_NAME_LENGTH]} {label}"
    if available and (unknown := requested - set(available)):
        hint = f"Choose from: {', '.join(available.values())}."
        raise WholesumError("NO-SUCH-SHEET", f"It has no file or sheet {min(unknown)}.", hint)
    if len(labels) <= 1:
        return {next(iter(labels), None): base_name}
    return dict(zip(labels, make_unique_names(labels.values(), "dataset"), strict=True))


@contextmanager
def open_reader(
    path: Path, content_type: str, part: str | None, options: Options, temp_directory: Path | None = None
) -> Iterator[RawTable]:
    """Yield the contents of the file at `path`, or of its sheet `part`. Consume the batches inside the block."""
    if content_type in formats.CONTAINER_TYPES:
        members = containers.list_members(path, content_type)
        member, inner_part = containers.split_part(members, part)
        with (
            containers.unpack_member(path, content_type, member, temp_directory) as (member_path, member_type),
            open_reader(member_path, member_type, inner_part, options) as raw_table,
        ):
            raw_table.warnings += members.list_warnings()
            yield raw_table
    elif content_type in formats.WORKBOOK_TYPES:
        from wholesum.files.readers.workbooks import open_workbook
        from wholesum.files.readers.xlsx import read_sheet

        with closing(open_workbook(path, content_type)) as workbook:
            yield read_sheet(workbook, str(part), options)
    elif content_type == formats.PARQUET:
        from wholesum.files.readers.parquet import read_parquet

        yield read_parquet(path)
    elif content_type == formats.GEOJSON:
        from wholesum.files.readers.geojson import read_geojson

        yield read_geojson(path)
    else:
        from wholesum.files.readers.delimited import read_delimited

        yield read_delimited(path, options)
