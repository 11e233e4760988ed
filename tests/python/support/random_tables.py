"""Generates a random typed table from a seed, saves it as a library would, and compares what was read with it."""

import csv
import random
import re
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import xlsxwriter
import xlwt

WORDS = ["bro", "blåbær", "città", "a, b", "x;y", "p|q", 'said "so"', "it's", "two\nlines", "<&>", "NA", "{{ x }}"]
LEAF_NAMES = ["alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega"]
GROUP_NAMES = ["income", "cost", "stock", "plan"]
GENERATORS = {
    "integer": lambda rng: rng.randint(-(10 ** rng.randint(1, 9)), 10 ** rng.randint(1, 12)),
    "amount": lambda rng: Decimal(rng.randint(-(10**4), 10**8)).scaleb(-2),
    "thousandths": lambda rng: Decimal(rng.randint(1_000, 99_999)).scaleb(-3),
    "float": lambda rng: float(f"{rng.uniform(-1, 1) * 10 ** rng.randint(-9, 9):.12g}"),
    "date": lambda rng: date(1950, 1, 1) + timedelta(days=rng.randrange(40_000)),
    "timestamp": lambda rng: datetime(2001, 1, 1, 0, 0, 1) + timedelta(minutes=rng.randrange(10**7)),
    "boolean": lambda rng: rng.random() < 0.5,
    "text": lambda rng: f"{rng.choice(WORDS)} {rng.choice(WORDS)}",
    "code": lambda rng: f"{rng.randrange(1000):04d}",
    "long id": lambda rng: str(rng.randrange(10**17, 10**18)),
    # Only a typed format can tell these from numbers.
    "numeric text": lambda rng: rng.choice(["47.1", "47.10", "47", "1.125", "2,5", "1e3"]),
}
SUMMED_KINDS = ("integer", "amount", "thousandths")


@dataclass
class RandomTable:
    """`columns` has the expected values by name. `merged_ranges` are zero-based, and relative to `header_rows`."""

    rng: random.Random
    columns: dict
    header_rows: list
    title_rows: list = field(default_factory=list)
    footer_rows: list = field(default_factory=list)
    merged_ranges: list = field(default_factory=list)

    def list_rows(self):
        data_rows = map(list, zip(*self.columns.values(), strict=True))
        return [*self.title_rows, *self.header_rows, *data_rows, *self.footer_rows]

    def list_merged_ranges(self):
        offset = len(self.title_rows)
        return [(top + offset, left, bottom + offset, right) for top, left, bottom, right in self.merged_ranges]


def generate_table(rng, is_typed, has_layout):
    kinds = [kind for kind in GENERATORS if is_typed or kind != "numeric text"]
    kinds = [rng.choice(SUMMED_KINDS), *rng.choices(kinds, k=rng.choice([1, 3, 5]))]
    rng.shuffle(kinds)
    row_count, null_share = rng.choice([3, 8, 30]), rng.choice([0, 0, 0.15])
    columns = [[f"item {chr(97 + index % 26)}{'x' * (index // 26)}" for index in range(row_count)]]
    for kind in kinds:
        values = [GENERATORS[kind](rng) for _ in range(row_count)]
        columns.append([None if index % 3 != 1 and rng.random() < null_share else v for index, v in enumerate(values)])
    names = ["item", *LEAF_NAMES[: len(kinds)]]
    table = RandomTable(rng, dict(zip(names, columns, strict=True)), [names])
    if has_layout:
        _add_header_rows(table, rng.choice([1, 1, 2, 3] if len(kinds) > 3 else [1, 1, 2]))
        table.title_rows = rng.choice([[], [["Annual report"], []], [["Annual report"], ["All figures are final"], []]])
        if rng.random() < 0.5:
            sums = [
                sum(filter(None, values)) if kind in SUMMED_KINDS else None
                for kind, values in zip(kinds, columns[1:], strict=True)
            ]
            table.footer_rows.append([rng.choice(["Total", "I alt", "All items"]), *sums])
        table.footer_rows += rng.choice([[], [[], ["Source: the annual survey"]]])
    return table


def _add_header_rows(table, header_row_count):
    """Put each pair of value columns under a group, and with three rows, all groups under one heading."""
    if header_row_count == 1:
        return
    [leaf_names], top = table.header_rows, header_row_count - 2
    groups, prefix = GROUP_NAMES[: len(leaf_names) // 2], "north_" * top
    upper_rows = [[None, "north"]] * top + [[None, *(cell for group in groups for cell in (group, None))]]
    table.header_rows = [row + [None] * (len(leaf_names) - len(row)) for row in [*upper_rows, leaf_names]]
    table.merged_ranges = [(top, 1 + 2 * index, top, 2 + 2 * index) for index in range(len(groups))]
    table.merged_ranges += [(0, 1, 0, len(leaf_names) - 1)] * top
    if table.rng.random() < 0.5:
        table.header_rows[0][0], table.header_rows[-1][0] = "item", None
        table.merged_ranges.append((0, 0, header_row_count - 1, 0))
    names = ["item", *(f"{prefix}{groups[index // 2]}_{name}" for index, name in enumerate(leaf_names[1:]))]
    table.columns = dict(zip(names, table.columns.values(), strict=True))


def _iter_cells(table):
    for row_index, row in enumerate(table.list_rows()):
        for column_index, value in enumerate(row):
            if value is not None:
                yield row_index, column_index, float(value) if isinstance(value, Decimal) else value


def write_with_openpyxl(table, path):
    workbook = openpyxl.Workbook(iso_dates=table.rng.random() < 0.3)
    for row_index, column_index, value in _iter_cells(table):
        workbook.active.cell(row_index + 1, column_index + 1, value)
    for top, left, bottom, right in table.list_merged_ranges():
        workbook.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    workbook.save(path)


def write_with_xlsxwriter(table, path):
    options = {"default_date_format": "dd.mm.yyyy", "date_1904": table.rng.random() < 0.3, "in_memory": True}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet, mask = workbook.add_worksheet(), workbook.add_format({"num_format": "0000"})
        for cells in table.list_merged_ranges():
            sheet.merge_range(*cells, "")
        for row_index, column_index, value in _iter_cells(table):
            is_code = isinstance(value, str) and re.fullmatch(r"0\d{3}", value)
            sheet.write(row_index, column_index, *((int(value), mask) if is_code else (value,)))


def write_with_xlwt(table, path):
    workbook, date_style = xlwt.Workbook(), xlwt.easyxf(num_format_str="dd.mm.yyyy")
    sheet = workbook.add_sheet("A", cell_overwrite_ok=True)
    for top, left, bottom, right in table.list_merged_ranges():
        sheet.merge(top, bottom, left, right)
    for row_index, column_index, value in _iter_cells(table):
        sheet.write(row_index, column_index, value, date_style if isinstance(value, date) else xlwt.Style.default_style)
    workbook.save(path)


def write_workbook_with_pandas(table, path):
    rows = [[float(value) if isinstance(value, Decimal) else value for value in row] for row in table.list_rows()]
    pd.DataFrame(rows, dtype=object).to_excel(str(path), header=False, index=False)


def write_csv_with_pandas(table, path):
    rng = table.rng
    delimiter = rng.choice(",;\t|")
    decimal_separator, group_separator = rng.choice([(".", ""), (".", ","), (",", ""), (",", " "), (",", ".")])
    date_format = rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"])

    def format_cell(value):
        if isinstance(value, date):
            return value.strftime(date_format + " %H:%M:%S" * isinstance(value, datetime))
        if type(value) in (int, Decimal, float):
            text = repr(value) if isinstance(value, float) else f"{value:,}"
            return text.translate({ord(","): group_separator, ord("."): decimal_separator})
        return value

    pd.DataFrame([list(map(format_cell, row)) for row in table.list_rows()], dtype=object).to_csv(
        path,
        sep=delimiter,
        header=False,
        index=False,
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
        encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16"]),
    )


def write_csv_with_pyarrow(table, path):
    options = pyarrow.csv.WriteOptions(delimiter=table.rng.choice(",;\t|"))
    pyarrow.csv.write_csv(pa.table(table.columns), path, options)


def write_parquet_with_pyarrow(table, path):
    pyarrow.parquet.write_table(
        pa.table(table.columns),
        path,
        row_group_size=table.rng.choice([2, 100]),
        use_deprecated_int96_timestamps=table.rng.random() < 0.5,
    )


def write_parquet_with_pandas(table, path):
    pd.DataFrame(table.columns).to_parquet(path)


# By file name: the writer, and whether the table has titles, totals and several header rows.
WRITERS = {
    "openpyxl.xlsx": (write_with_openpyxl, True),
    "xlsxwriter.xlsx": (write_with_xlsxwriter, True),
    "xlwt.xls": (write_with_xlwt, True),
    "pandas.xlsx": (write_workbook_with_pandas, True),
    "pandas.ods": (write_workbook_with_pandas, True),
    "pandas.csv": (write_csv_with_pandas, True),
    "pyarrow.csv": (write_csv_with_pyarrow, False),
    "pyarrow.parquet": (write_parquet_with_pyarrow, False),
    "pandas.parquet": (write_parquet_with_pandas, False),
}


def write_random_table(directory, file_name, seed):
    """Return the path of the file that `WRITERS[file_name]` wrote for `seed`, and its expected columns."""
    write_table, has_layout = WRITERS[file_name]
    table = generate_table(random.Random(f"{file_name} {seed}"), not file_name.endswith(".csv"), has_layout)
    path = directory / f"seed_{seed}_{file_name}"
    write_table(table, path)
    return path, table.columns


def list_differences(path, expected_columns, actual_columns, warnings):
    """Compare the columns. Only in CSV may a column stay text, and then a warning must name it."""
    if list(actual_columns) != list(expected_columns):
        return [f"{path.name}: the columns are {list(actual_columns)}, not {list(expected_columns)}"]
    differences = []
    for name, expected in expected_columns.items():
        actual = actual_columns[name]
        if path.suffix == ".csv" and any(f"Column {name} stays text" in warning for warning in warnings):
            expected, actual = [value is None for value in expected], [not value for value in actual]
        if list(map(_normalize_value, actual)) != list(map(_normalize_value, expected)):
            differences.append(f"{path.name}: {name} is {actual}, not {expected}")
    return differences


def _normalize_value(value):
    return Decimal(str(value)) if type(value) in (int, float, Decimal) else (type(value), value)
