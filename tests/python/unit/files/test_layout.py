"""Headers, totals and table boundaries. Each layout gives the same table as CSV and as a workbook."""

import csv
import random
from contextlib import suppress

import openpyxl
import pyarrow.parquet as pq
import pytest
from openpyxl.worksheet.table import Table

from support.files_inputs import PLANTED, write_file, write_workbook
from support.needs import get_shared_path
from wholesum.common.errors import WholesumError
from wholesum.files.options import Options
from wholesum.files.readers import delimited, formats
from wholesum.files.readers.dispatch import open_reader
from wholesum.files.readers.row_numbers import RowNumbers
from wholesum.files.typed_table import TypedTable
from wholesum.registry.model import get_skipped_relation


def read_table(directory, path, sheet="Sheet", **options):
    with open_reader(path, formats.detect_content_type(path), sheet, Options(**options)) as raw_table:
        table = TypedTable(raw_table, ("main", "t"), Options(**options), directory)
    for reconciliation in table.reconciliations:
        reconciliation.check()
    return table


def list_rows(batches):
    return [tuple(row.values()) for batch in batches for row in pq.read_table(batch.rows).to_pylist()]


def parse_cell(text):
    with suppress(ValueError):
        return float(text)
    return text or None


@pytest.fixture(params=["csv", "xlsx"])
def read_text(request, tmp_path):
    def read_lines(text, **options):
        lines = text.split("|")
        if request.param == "csv":
            return read_table(tmp_path, write_file(tmp_path, "t.csv", "\n".join(lines) + "\n"), **options)
        rows = [list(map(parse_cell, row)) for row in csv.reader(lines)]
        return read_table(tmp_path, write_workbook(tmp_path, Sheet=rows), **options)

    return read_lines


@pytest.mark.parametrize(
    "text, names",
    [
        ("Town,Income,,Cost,|,Budget,Actual,Budget,Actual", "town income_budget income_actual cost_budget cost_actual"),
        ("Title,,,,||,Yes,,No,|Town,no.,%,no.,%", "town yes_no yes_pct no_no no_pct"),
        (",2019,,2020,|Town,M,F,M,F", "town 2019_m 2019_f 2020_m 2020_f"),
        ("Town,In,,Out,|,2019,2020,2019,2020", "town in_2019 in_2020 out_2019 out_2020"),
        ("Town,In,In,Out,Out|Town,a,b,a,b", "town in_a in_b out_a out_b"),
        (",All,,,|,In,,Out,|Town,a,b,a,b", "town all_in_a all_in_b all_out_a all_out_b"),
        ("kind,In,In,Out,Out|part,a,b,a,b|town,,,,", "town in_a in_b out_a out_b"),
        ("Town,Mass,Area,Cost,Time|,kg,km2,kr,h", "town mass_kg area_km2 cost_kr time_h"),
        ("Station,Blindern|Lat,59.9|Lon,10.7||Town,a,b,c,d", "town a b c d"),
        ("Exported,today|Town,a,b,c,d", "town a b c d"),
        ("Town,Rate,Rate,rate,Rate", "town rate rate_2 rate_3 rate_4"),
        ("Town,Rate,Rate,Rate 2,Rate", "town rate rate_3 rate_2 rate_4"),
    ],
)
def test_header_rows_combine_into_names(read_text, text, names):
    table = read_text(f"{text}|Alta,1,2,3,4|Vik,5,6,7,8")
    assert (list(table.table.columns), table.reconciliations[0].landed) == (names.split(), 2)


@pytest.mark.parametrize(
    "text",
    [
        "town,a,b|Alta,absent,absent|Vik,1,2|Moss,4,5",
        "town,a|Alta,absent|Vik,1|Moss,4",
        "town,a,b|Alta,<5,<9|Vik,1,2|Moss,4,5",
        ",a,b|North,,|Vik,1,2|Moss,4,5",
        ",unit,a,b|Alta,kr,,|Vik,kr,1,2|Moss,kr,4,5",
        "company,n|Eni,95|Shell,310|Total,205",
        "town,n|a,1|b,2|c,3|d,6",
        "town,a,b,c|p,0,0,0|q,1.37,2.11,7.77|r,2.74,4.22,15.54|s,4.11,6.33,23.31",
        "group,n|a,1|,2|,3",
        "group,n,year|a,1,|b,2,2019|,,2019|c,4,2020",
        "a,b|1,4|9,5|,absent",
        "item,n|a,1|b,1|Colgate Total,2|c,5|d,1|Colgate Total,1|e,2|Colgate Total,7|f,1",
        "region,age,n|Oslo total,0,5|Oslo total,1,5|Oslo total,2,10|Sagene,0,1",
    ],
)
def test_a_data_row_is_not_taken_for_a_header_or_total(read_text, text):
    assert read_text(text).reconciliations[0][2:4] == (text.count("|"), 0)


@pytest.mark.parametrize(
    "text, detail",
    [
        ("town,n|A,1|B,2|Sum North,3|C,4|Sum South,4|D,5|E,6|West total,11|Sum,18", "total: rows 4, 6, 9, 10"),
        ("town,n|A,10|B,20|C,30|,60", "total: row 5"),
        ("town,n,share,rate|A,101,33.3,2|B,202,33.3,4|C,303,33.3,9|I alt,606,100,5", "total: row 5"),
        ("year,sex,n|2020,M,1|2020,F,2|2020,Total,3|2021,M,4|2021,F,4|2021,Total,8", "total: rows 4, 7"),
        ("year,n|2020,5|2021,-7|2022,9|Total,7", "total: row 5"),
        ("town,a,b|A,1201,17|B,3410,250|C,77,1009|Norway,4688,1276", "total: row 5"),
        ("town,a,b|A,1201,17|B,3410,250|C,77,1009|North,4688,1276|D,5,6", "total: row 5"),
        ("item,n,unit|A,41.809,kg|B,49.955,kg|All items,91.764,", "total: row 4"),
        ("town,n|Total,12|A,5|B,7", "total: row 2"),
        ("town,n|A,5|B,7||Total,12||Source: us", "empty: rows 4, 6; total: row 5; in the footer: row 7"),
        ("town,kind|A,x|town,kind|B,y", "repeated header: row 3"),
        ("town,n|A,5|B,7||town,n|C,1|D,9", "empty: row 4; repeated header: row 5"),
        ("t,In,|,a,b|A,5,6|t,In,|,a,b|B,7,1", "in the header: rows 1, 2; repeated header: rows 4, 5"),
    ],
)
def test_totals_and_repeated_headers_are_skipped(read_text, text, detail):
    assert read_text(text).reconciliations[0].detail == detail


def test_a_total_label_without_the_sum_is_reported(read_text):
    assert "Loaded row 4 as data" in read_text("company,n|Eni,95|Shell,310|Total,205").list_warnings()[0]


def test_a_last_row_that_may_be_a_sum_by_coincidence_is_reported(read_text):
    assert "row 4 as data, but it may be a total" in read_text("town,n|A,101|B,24|North,125").list_warnings()[0]


def test_keep_footer_loads_totals_and_repeated_headers(read_text):
    assert read_text("town,n|A,1|town,n|B,2|Sum,3", keep_footer=True).reconciliations[0].landed == 4


@pytest.mark.parametrize("label", ["Total", "", "Norway"])
def test_a_total_is_the_sum_of_all_blocks(tmp_path, monkeypatch, label):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1 << 15)
    cents = random.Random(1).choices(range(10**6), k=9000)
    lines = "".join(f"t{index};{value // 100},{value % 100:02}\n" for index, value in enumerate(cents))
    for total, expected in (sum(cents), "total: row 9002"), (sum(cents) * 2, None):
        path = write_file(tmp_path, "t.csv", f"town;amount\n{lines}{label};{total // 100},{total % 100:02}\n")
        assert read_table(tmp_path, path).reconciliations[0].detail == expected


TWO_TABLES = "town,n|A,1|B,5||Counties|county,area|C,100|D,250"


def test_several_tables_are_named_in_an_error_and_load_one_at_a_time(read_text):
    with pytest.raises(WholesumError, match="several tables, with a header in rows 1, 6") as caught:
        read_text(TWO_TABLES)
    assert (caught.value.code, "--header-row 6 --name" in caught.value.hint) == ("SEVERAL-TABLES", True)
    assert list_rows(read_text(TWO_TABLES, header_row=1).iter_batches(True)) == [("A", 1), ("B", 5)]
    assert list_rows(read_text(TWO_TABLES, header_row=6).iter_batches(True)) == [("C", 100), ("D", 250)]


@pytest.mark.parametrize("row_count", range(8186, 8193))
def test_another_table_is_found_at_a_block_boundary(tmp_path, row_count):
    path = write_file(tmp_path, "t.csv", "t,n\n" + "a,1\n" * row_count + "\nc,area\n" + "b,2\n" * 300)
    with pytest.raises(WholesumError, match=f"rows 1, {row_count + 3}"):
        read_table(tmp_path, path)


@pytest.mark.parametrize("text", ["t,n|A,1|B,5||c,area|C,100|D,250", "t,n,m|A,1,2|B,5,2||c,a,b,d|C,1,2,3|D,4,5,6"])
def test_a_short_first_table_is_not_taken_for_a_title(read_text, text):
    with pytest.raises(WholesumError, match="rows 1, 5"):
        read_text(text)


def test_tables_side_by_side_are_reported(read_text):
    warnings = read_text("town,n,,county,area|A,1,,C,100|B,5,,D,250|E,9,,,").list_warnings()
    assert "side by side, the second from column D" in warnings[0]


def test_merged_cells_and_declared_tables_override_the_heuristics(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ["Place", "Route", None], [None, "From", "To"], ["a", "b", "c"], ["d", "e", "f"]:
        workbook.active.append(row)
    workbook.active.merge_cells("A1:A2")
    workbook.active.merge_cells("B1:C1")
    declared = workbook.create_sheet("Declared")
    for row in ["x", "y", "z"], ["item", "n"], ["a", 10], ["b", 20], ["Mean", 15]:
        declared.append(row)
    declared.add_table(Table(displayName="Items", ref="A2:B5", totalsRowCount=1))
    workbook.save(path := tmp_path / "t.xlsx")
    assert list(read_table(tmp_path, path).table.columns) == ["place", "route_from", "route_to"]
    assert list_rows(read_table(tmp_path, path, "Declared").iter_batches(True)) == [("a", 10), ("b", 20)]


def test_every_cell_is_landed_marked_or_stored_as_skipped(read_text):
    table = read_text("Fires|town,n,note|A,1,x|B,-,|C,4,y|Sum,5,")
    assert table.reconciliations[1] == ("cells", 11, 7, 4, "missing-value marks: 1; in skipped rows: 3")
    assert list_rows(table.skipped_cells.iter_batches()) == [
        (1, 1, "above the data", "Fires"),
        (6, 1, "total", "Sum"),
        (6, 2, "total", "5"),
    ]


@pytest.mark.parametrize(
    "text, options",
    [
        (f"town,n|A,1|B,5||Source: {PLANTED}", {}),
        ("Contact person:,Prøvesen|town,n,m|A,1,2|B,5,2", {}),
        ("Etternavn,Norsk,|elev,a,b|Prøvesen,1,2|Testmann,5,2", {}),
        ("town,n|A,1|B,5||etternavn,n|Prøvesen,1|Testmann,7", {"header_row": 1}),
    ],
)
def test_header_rows_and_skipped_rows_are_scanned(read_text, text, options):
    findings = read_text(text, **options).findings
    assert findings
    assert not any(value in str(findings) for value in (PLANTED, "Prøvesen"))


def test_row_numbers_are_listed_as_ranges():
    numbers = RowNumbers()
    for added in [7, 8], [1, 2], [9, 10, 12], range(20, 1000, 2):
        numbers.add(added)
    assert str(numbers) == "rows 1, 2, 7-10, 12, 20, 22 and 488 more"


def test_long_table_names_have_distinct_skipped_tables():
    names = {get_skipped_relation(("main", "ø" * 30 + suffix))[1] for suffix in ("_a", "_b")}
    assert [len(name.encode()) <= 63 for name in names] == [True, True]


@pytest.mark.parametrize(
    "file_name, sheet, row_count, names",
    [
        ("school.xlsx", "Sheet1", 32, ["pct_proficient_or_higher", "cpi"]),
        ("school.xlsx", "Sheet2", 6, ["classroom", "mcas_summary_tested", "possible_points_by_item_type_or_pct"]),
        ("school.xlsx", "Sheet3", 3, ["students_students", "educator_qualifications_pct_in_field"]),
        ("groundwater.xlsx", "Sheet1", 3, ["parameter", "units", "ground_water_a", "ground_water_d"]),
        ("us-crime-2.xlsx", "16tbl02", 198, ["population", "violent_crime", "violent_crime_rate_per_100_000"]),
    ],
)
def test_published_workbooks_have_no_header_row_as_data(tmp_path, file_name, sheet, row_count, names):
    table = read_table(tmp_path, get_shared_path(f"cases/real/{file_name}"), sheet)
    assert (table.reconciliations[0].landed, set(names) - set(table.table.columns)) == (row_count, set())
