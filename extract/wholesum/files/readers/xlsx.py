"""Reads one sheet of a workbook as a table."""

from collections.abc import Iterator
from itertools import chain

from wholesum.common.cells import WorkbookReader
from wholesum.files.options import Options
from wholesum.files.raw_table import Batch, RawTable
from wholesum.files.readers.grid import Grid, to_block
from wholesum.files.readers.typed_grid import TypedGrid, group_rows

BLOCK_CELLS = 250_000


def read_sheet(workbook: WorkbookReader, sheet_name: str, options: Options) -> RawTable:
    """Read the sheet `sheet_name`. `workbook` must stay open until the batches are consumed."""
    typed_grid = TypedGrid(workbook, sheet_name)
    grid = Grid(typed_grid.rows, options, typed_grid.merged_ranges, typed_grid.declared_tables)

    def iter_batches() -> Iterator[Batch]:
        groups = group_rows(chain(map(list, grid.head[grid.data_start :]), typed_grid.rows), BLOCK_CELLS)
        yield from grid.iter_batches(map(to_block, groups), lambda _: typed_grid.count_rows())
        grid.table.warnings += typed_grid.list_warnings()
        if count := sum(grid.data_start <= cells.first_row < cells.last_row for cells in typed_grid.merged_ranges):
            grid.table.warnings.append(
                f"{count:,} merged cell(s) span several rows. Only the first row of each has the value."
            )
        data_row_indices = grid.list_data_rows()
        for index in grid.used_columns:
            declared_type, warnings = typed_grid.describe_column(index, data_row_indices, options)
            if declared_type:
                grid.table.declared_types[grid.get_label(index)] = declared_type
            grid.table.column_warnings[grid.get_label(index)] = warnings

    grid.table.batches = iter_batches()
    return grid.table
