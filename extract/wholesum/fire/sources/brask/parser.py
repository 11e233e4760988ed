"""Parses a BRASK cross table of categories by years, and checks both margins."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from itertools import groupby, zip_longest
from typing import NamedTuple

from wholesum.fire.catalog import normalize_key
from wholesum.fire.responses import ArchivedResponse, BodyLoader, make_response_error
from wholesum.fire.slices import Slice, build_bucket_table
from wholesum.fire.sources.brask import grids
from wholesum.fire.sources.brask.grids import Cell, Grid

# With the names that a pivot table gives its margins.
TOTAL_WORD = re.compile("(sum|totalt?|i alt|totalsum|sum totalt?|grand total):?", re.I)
TOTAL = "SUM"
CUT_OFF = re.compile(r"til og med\s+(\d{1,2})\.(\d{1,2})\.(\d{4})", re.I)
WITHHELD = ("", ".", "..", ":")
NIL = ("-", "–")
HINT = "Nothing was landed. Save the whole table from BRASK again, with its SUM row and column."


class CrossTable(NamedTuple):
    """`cells[label][year]`, with the margins under TOTAL."""

    cells: dict[str, dict[str, float | None]]
    cut_off: date | None


def parse_slices(response: ArchivedResponse, load_body: BodyLoader) -> list[Slice]:
    """Return one slice for each contiguous range of years: a table of 2005 and 2007 does not cover 2006."""
    options = response.options
    cells, cut_off = parse_cross_table(load_body(response.body_hashes[0]), response.name, options["rounding"])
    totals = cells.pop(TOTAL, {})
    years = sorted(int(year) for year in next(iter(cells.values())) if year != TOTAL)
    slices = []
    for _, indexed_years in groupby(enumerate(years), lambda pair: pair[1] - pair[0]):
        span = [year for _, year in indexed_years]
        slices.append(
            Slice(
                options["dimension_key"],
                options["measure_key"],
                span[0],
                span[-1],
                date.fromordinal(cut_off.toordinal() + 1) if cut_off else response.obtained_date,
                sum(totals[str(year)] or 0 for year in span) if totals else None,
                build_bucket_table((label, year, row[str(year)]) for label, row in cells.items() for year in span),
                response.body_hashes[0],
                filter_keys=options["filter_keys"],
                upstream_updated_at=datetime.combine(cut_off, time.max, UTC) if cut_off else None,
            )
        )
    return slices


def parse_cross_table(content: bytes, name: str, rounding: float = 0) -> CrossTable:
    """Find and parse the only cross table in `content`. Each figure may be off by half of `rounding`."""
    candidate_grids = list(grids.iter_grids(content, name, _find_year_header))
    tables = [table for grid in candidate_grids if (table := _find_year_header(grid))]
    if not tables and not content.startswith(b"PK"):
        candidate_grids = [_split_at_spaces(grids.split_lines(content, name), name)]
        tables = [table for grid in candidate_grids if (table := _find_year_header(grid))]
    if not tables:
        raise make_response_error(
            name, "has no row or column of years", "In BRASK, put the years along one side of the table."
        )
    # Menus and option lists can hold years too, but no SUM.
    tables = [table for table in tables if TOTAL in table[2].values()] or tables
    if len(tables) > 1:
        raise make_response_error(name, f"holds {len(tables)} cross tables", "Save each in a file of its own.")
    grid, header_index, columns = tables[0]
    cells = _parse_body(grid, header_index, columns, name)
    _check_margins(cells, name, rounding)
    return CrossTable(cells, _find_cut_off(candidate_grids, name))


def _parse_heading(cell: Cell) -> str | None:
    text = _format_cell(cell)
    if match := re.fullmatch(r"((?:19|20)[0-9]{2})(?:[.,]0+)?", text):
        return match[1]
    return TOTAL if TOTAL_WORD.fullmatch(text) else None


def _find_year_header(grid: Grid) -> tuple[Grid, int, dict[int, str]] | None:
    """Return the grid with years as columns, its header's index, and the heading of each column of figures."""
    if len(grid) * max(map(len, grid), default=0) > grids.MAX_CELLS:
        return None
    for oriented_grid in (grid, [list(row) for row in zip_longest(*grid, fillvalue="")]):
        for index, row in enumerate(oriented_grid[:-1]):
            filled = [column for column, cell in enumerate(row) if cell != ""]
            columns = {column: heading for column in filled if (heading := _parse_heading(row[column]))}
            others = [column for column in filled if column not in columns]
            # Counts can look like years, but seldom all of a row's.
            has_figures = any(_is_figure(row[column]) for column in others)
            is_header = set(columns.values()) - {TOTAL} and not has_figures
            if is_header and (TOTAL in columns.values() or _is_year_series(columns)):
                return oriented_grid, index, columns
    return None


def _is_figure(cell: Cell) -> bool:
    return isinstance(cell, float) or bool(re.match(r"[-–]|\d", cell))


def _is_year_series(columns: dict[int, str]) -> bool:
    years = list(columns.values())
    return len(years) > 1 and years in (sorted(years), sorted(years, reverse=True))


def _parse_body(
    grid: Grid, header_index: int, columns: dict[int, str], name: str
) -> dict[str, dict[str, float | None]]:
    if len(set(columns.values())) < len(columns):
        raise make_response_error(name, "has the same year, or SUM, twice in its header", HINT)
    body, width = grid[header_index + 1 :], len(grid[header_index])
    # The labels stand where SUM does or, with no SUM, before the figures.
    sum_columns = [column for row in body for column, cell in enumerate(row) if _parse_heading(cell) == TOTAL]
    label_column = next((column for column in sum_columns if column not in columns), None)
    if label_column is None and min(columns) == 0:
        # A selection that starts at the first year leaves the empty corner out.
        columns = {column + 1: heading for column, heading in columns.items()}
        width += 1
    cells: dict[str, dict[str, float | None]] = {}
    seen_labels = set()
    for row in body:
        labels = row[: min(columns)] if label_column is None else row[label_column : label_column + 1]
        label = next((_format_cell(cell) for cell in reversed(labels) if cell != ""), "")
        figures = {heading: row[column] if column < len(row) else "" for column, heading in columns.items()}
        is_note = not any(map(_is_figure, figures.values()))
        if is_note or [_parse_heading(cell) for cell in figures.values()] == list(figures):
            continue
        label = TOTAL if TOTAL_WORD.fullmatch(label) else label
        if not label or normalize_key(label) in seen_labels:
            raise make_response_error(
                name, f'has the label "{label}" twice' if label else "has figures with no label", HINT
            )
        if any(cell != "" for cell in row[max(width, (label_column or 0) + 1) :]):
            raise make_response_error(name, f'has more cells for "{label}" than its header has', HINT)
        seen_labels.add(normalize_key(label))
        cells[label] = {heading: _parse_number(cell, name, label, heading) for heading, cell in figures.items()}
    if not cells.keys() - {TOTAL}:
        raise make_response_error(name, "has a header of years, but no figures", HINT)
    return cells


def _format_cell(cell: Cell) -> str:
    return f"{cell:g}" if isinstance(cell, float) else cell


def _parse_number(cell: Cell, name: str, label: str, heading: str) -> float | None:
    if isinstance(cell, float):
        return cell
    if cell in WITHHELD or cell in NIL:
        return 0.0 if cell in NIL else None
    text = cell.replace("−", "-")
    # BRASK shows no figure with three decimals, so three digits after a separator are thousands.
    match = re.fullmatch(r"([+-]?(?:\d+|[1-9]\d{0,2}(?:[ .,'’]\d{3})+))(?:[.,](\d{1,2}))?", text)
    if not match:
        raise make_response_error(name, f'has "{cell}" for "{label}", {heading}, which is not a number', HINT)
    return float(re.sub("[ .,'’]", "", match[1]) + "." + (match[2] or "0"))


def _check_margins(cells: dict[str, dict[str, float | None]], name: str, rounding: float) -> None:
    headings = list(next(iter(cells.values())))
    if (TOTAL in cells) != (TOTAL in headings):
        raise make_response_error(name, "has only one of its two SUM margins, so it may be cut short", HINT)
    if TOTAL not in cells:
        return
    lines = [(f'"{label}"', row) for label, row in cells.items()]
    lines += [(heading, {label: row[heading] for label, row in cells.items()}) for heading in headings]
    mismatches = []
    for title, line in lines:
        stated_sum, actual_sum = line[TOTAL] or 0, sum(value or 0 for key, value in line.items() if key != TOTAL)
        if abs(stated_sum - actual_sum) > rounding * len(line) / 2 + 1e-4:
            mismatches.append(f"{title} adds up to {actual_sum:.15g}, but its SUM is {stated_sum:.15g}")
    if mismatches:
        raise make_response_error(name, f"does not agree with its margins: {'; '.join(mismatches[:4])}", HINT)


def _find_cut_off(candidate_grids: list[Grid], name: str) -> date | None:
    for row in (row for grid in candidate_grids for row in grid):
        if match := CUT_OFF.search(" ".join(map(_format_cell, row))):
            try:
                return date(*map(int, reversed(match.groups())))
            except ValueError:
                raise make_response_error(name, f'has the impossible date "{match[0]}"', HINT) from None
    return None


def _split_at_spaces(lines: list[str], name: str) -> Grid:
    """Parse text in which spaces separate both cells and thousands. Each row's SUM resolves the ambiguity."""
    grid: Grid = []
    width = 0
    for line in lines[:5000]:
        words = re.split(" +", line.strip())
        headings = [word for word in words if _parse_heading(word)]
        if not width and len(headings) > 1 and words[-len(headings) :] == headings and not words[-1][0].isdigit():
            width = len(headings)
            grid.append(["", *headings])
        elif width and (figures := re.search(r"(?: +\d[\d\xa0\u202f]*)+$", line[-1000:].rstrip())):
            label, groups = line.rstrip().removesuffix(figures[0]).strip(), figures[0].split()
            groupings = (
                {grouping for grouping in _iter_groupings(groups, width) if sum(grouping[:-1]) == grouping[-1]}
                if width <= 50
                else set()
            )
            if len(groupings) != 1:
                hint = "Paste the table into a spreadsheet, or save the page, and import that."
                raise make_response_error(
                    name, f'has figures for "{label}" that do not add up to its SUM in one way', hint
                )
            grid.append([label, *map(float, groupings.pop())])
        else:
            grid.append([line.strip()])
    return grid


def _iter_groupings(groups: list[str], count: int) -> Iterator[tuple[int, ...]]:
    """Yield each way to read digit `groups` as `count` numbers, or nothing if there are over 50,000."""
    groupings: list[tuple[int, ...]] = [()]
    for index, group in enumerate(groups):
        extended = [
            (*grouping, int(group))
            for grouping in groupings
            if len(grouping) < count and (group == "0" or group[0] != "0")
        ]
        if len(group) == 3 and index and len(groups[index - 1]) <= 3:
            extended += [(*grouping[:-1], grouping[-1] * 1000 + int(group)) for grouping in groupings if grouping[-1]]
        groupings = [grouping for grouping in extended if len(grouping) + len(groups) - index - 1 >= count]
        if len(groupings) > 50_000:
            return
    yield from (grouping for grouping in groupings if len(grouping) == count)
