"""The cell types, formats and metadata of xlsx, xls and ods workbooks."""

import zipfile
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
import xlsxwriter
import xlwt

from support.files_inputs import write_file, write_workbook
from support.typed_reading import read_typed_file
from wholesum.common import xlsx
from wholesum.common.cells import CellRange, DeclaredTable, NumberText
from wholesum.common.errors import WholesumError
from wholesum.common.number_formats import make_mask_formatter
from wholesum.common.rich_text import join_runs
from wholesum.files.readers import formats
from wholesum.files.readers.workbooks import open_workbook

ODS_NAMESPACES = {"office": "office", "table": "table", "text": "text", "style": "style", "number": "datastyle"}
ODS_STYLES = """
<style:style style:name="up" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>
<number:number-style style:name="N1"><number:number number:decimal-places="0" number:min-integer-digits="4">
<number:embedded-text number:position="2">-</number:embedded-text></number:number></number:number-style>
<style:style style:name="mask" style:family="table-cell" style:data-style-name="N1"/>"""


def read_column(directory, cells, **options):
    rows = [["key", "value"], *([f"row {chr(97 + index)}", cell] for index, cell in enumerate(cells))]
    result = read_typed_file(write_workbook(directory, A=rows), **options)
    return result.columns["value"], " ".join(result.warnings)


def read_structure(path):
    with closing(open_workbook(path, formats.detect_content_type(path))) as workbook:
        return workbook.read_structure(workbook.sheets[0])


def write_ods(directory, table_xml):
    declarations = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for prefix, name in ODS_NAMESPACES.items()
    )
    with zipfile.ZipFile(directory / "book.ods", "w") as archive:
        archive.writestr("mimetype", formats.ODS)
        archive.writestr(
            "content.xml",
            f"<office:document-content {declarations}><office:automatic-styles>{ODS_STYLES}</office:automatic-styles>"
            f'<office:body><office:spreadsheet><table:table table:name="A">{table_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return directory / "book.ods"


def format_ods_text(text, attributes=""):
    return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'


def format_ods_value(value_type, attribute, value):
    return f'<table:table-cell office:value-type="{value_type}" office:{attribute}="{value}"/>'


def format_ods_row(*cells, attributes=""):
    padding = '<table:table-cell table:number-columns-repeated="16000"/>'
    return f"<table:table-row {attributes}>{''.join(cells)}{padding}</table:table-row>"


@pytest.mark.parametrize(
    "cells, expected, warning",
    [
        ([1.125, 2.375], [Decimal("1.125"), Decimal("2.375")], None),
        ([1.1, "..", "12", "2.5"], [Decimal("1.1"), None, 12, Decimal("2.5")], "became null in value"),
        ([1.125, "2,5", 3], ["1.125", "2,5", "3"], "row 3 of the sheet"),
        ([1.5, "1.125"], ["1.5", "1.125"], "row 3 of the sheet"),
        ([47.2, "47.20"], ["47.2", "47.20"], "row 3 of the sheet"),
        (["47.1", "47.20", "47"], ["47.1", "47.20", "47"], "--decimal"),
        (["13.2.2023", "1.2.2023"], ["13.2.2023", "1.2.2023"], "--date-order"),
        (["31 Jan 2023", "2023-02-01"], ["31 Jan 2023", "2023-02-01"], "--date-order"),
        (["true", "false"], ["true", "false"], None),
        (["0301", 1103], ["0301", "1103"], None),
        ([(1103, "0000"), (4601, "0000")], ["1103", "4601"], None),
        ([(2958465, "d.m.y"), (1, "d.m.y")], [date(9999, 12, 31), date(1900, 1, 1)], None),
        ([(-0.5, "[h]:mm"), (1.5, "[mm]")], ["-12:00:00", "36:00:00"], None),
    ],
)
def test_a_column_has_the_type_of_its_cells(tmp_path, cells, expected, warning):
    values, warnings = read_column(tmp_path, cells)
    assert values == expected
    assert warning in warnings if warning else not warnings


def test_a_workbook_is_identified_by_its_content(tmp_path):
    assert read_typed_file(write_workbook(tmp_path, "book.ods", A=[["count"], [1]])).columns == {"count": [1]}


def test_options_convert_text_cells(tmp_path):
    assert read_column(tmp_path, ["1,5", "2"], decimal=",")[0] == [Decimal("1.5"), 2]
    assert read_column(tmp_path, ["1/2/2023", "3/2/2023"], date_order="dmy")[0] == [date(2023, 2, 1), date(2023, 2, 3)]


@pytest.mark.parametrize(
    "format_code, stored, expected",
    [
        ("0000", "301", "0301"),
        ("0000", "12345", "12345"),
        (r"000\-00\-0000", "46899847", "046-89-9847"),
        (r"000000\ 00000", "1038510000", "010385 10000"),
        (r"00\.00", "111", "01.11"),
        ('"NO-"0000;@', "7", "NO-0007"),
        (r"[<=99999]00000;00000\-0000", "2134", "02134"),
        (r"[<=99999]00000;00000\-0000", "21340001", "02134-0001"),
        ("0000", "1.5", "1.5"),
        ("0000", "-3", "-3"),
        *((code, "5", None) for code in ("0", "00.00", "00%", r"#\ ##0", '0" kr"', "00E+00", "General", "")),
    ],
)
def test_zero_masks(format_code, stored, expected):
    formatter = make_mask_formatter(format_code)
    assert (formatter and formatter(stored)) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("425^1", "425"),
        ("Total^6, 7, 8", "Total"),
        ("Income ^a)^ (NOK)", "Income (NOK)"),
        ("Area (km^2^)", "Area (km²)"),
        ("Sum^2", "Sum"),
        ("5 x 10^3", "5 x 10³"),
        ("mg l^-1", "mg l⁻¹"),
        ("^1^ Estimated.", "¹ Estimated."),
        ("1^st^ quarter", "1st quarter"),
        ("^12", "12"),
    ],
)
def test_a_superscript_never_joins_the_value(text, expected):
    joined = join_runs((run, index % 2 == 1) for index, run in enumerate(text.split("^")) if run)
    assert (joined, isinstance(joined, NumberText)) == (expected, expected == "425")


def test_xlsx_formulas_superscripts_and_hidden_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        sheet, superscript = workbook.add_worksheet(), workbook.add_format({"font_script": 1})
        sheet.write_row(0, 0, ["town", "count", "uncalculated", "calculated", "zero"])
        for index, town in enumerate(["Alta", "Bodø"], start=1):
            sheet.write_row(index, 0, [town, 410, "=1+1", None, 0])
            sheet.write_formula(index, 3, "=ROW()-2", None, index - 1)
        sheet.write_rich_string(2, 1, "425", superscript, "1")
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column(4, 30, options={"hidden": True})
    columns, _, warnings = read_typed_file(tmp_path / "book.xlsx")
    assert list(columns.values())[1:] == [[410, 425], [None, None], [0, 1], [0, 0]]
    for text in "others: row 3.", "others: column E.", "null, in column C.", "column D have", "removed in column B.":
        assert text in " ".join(warnings)


def test_zero_is_a_result_in_a_calculated_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as workbook:
        workbook.calc_on_load = False
        workbook.add_worksheet().write_column(0, 0, ["difference", "=1-1"])
    assert read_typed_file(tmp_path / "book.xlsx")[::2] == ({"difference": [0]}, [])


def test_xlsx_structure_is_found_across_search_blocks(tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    for row in ["title"], ["item", "count"], ["a", 1], [None, 1]:
        workbook.active.append(row)
    workbook.active.merge_cells("A1:AB1")
    workbook.active.add_table(openpyxl.worksheet.table.Table(displayName="Items", ref="A2:B4", totalsRowCount=1))
    workbook.save(tmp_path / "book.xlsx")
    monkeypatch.setattr(xlsx, "SEARCH_BLOCK_BYTES", 7)
    expected = [CellRange(0, 0, 0, 27)], [DeclaredTable("Items", CellRange(1, 0, 3, 1), 1, 1)]
    assert read_structure(tmp_path / "book.xlsx") == expected


def test_xls_keeps_types_formats_and_metadata(tmp_path):
    workbook = xlwt.Workbook()
    workbook.dates_1904 = True
    sheet = workbook.add_sheet("A")
    rows = [["code", "depth", "at", "ok", "text"], [301, 1.125, datetime(2023, 1, 5, 10, 30), True, "47.20"]]
    for row_index, row in enumerate(rows):
        for index, (cell, code) in enumerate(zip(row, ["0000", "0.0", "d.m.yy h:mm", "General", "@"], strict=True)):
            sheet.write(row_index, index, cell, xlwt.easyxf(num_format_str=code))
    sheet.write(2, 0, "0302")
    sheet.write_rich_text(2, 1, ["425", ("1", xlwt.easyfont("escapement superscript"))])
    sheet.write_merge(2, 2, 4, 5, "ø")
    sheet.row(2).hidden = sheet.col(1).hidden = sheet.visibility = 1
    workbook.save(tmp_path / "book.xls")
    columns, _, warnings = read_typed_file(tmp_path / "book.xls", keep_footer=True)
    assert columns == {
        "code": ["0301", "0302"],
        "depth": [Decimal("1.125"), 425],
        "at": [datetime(2023, 1, 5, 10, 30), None],
        "ok": [True, None],
        "text": ["47.20", "ø"],
    }
    for text in "sheet is hidden", "others: row 3.", "others: column B.", "removed in column B.":
        assert text in " ".join(warnings)
    assert read_structure(tmp_path / "book.xls").merged_ranges == [CellRange(2, 4, 2, 5)]


def test_ods_keeps_types_formats_and_metadata(tmp_path):
    names = ["code", "depth", "day", "hours", "ok", "formula", "note"]
    path = write_ods(
        tmp_path,
        '<table:table-column table:default-cell-style-name="mask"/><table:table-column table:visibility="collapse"/>'
        f"<table:table-header-rows>{format_ods_row(*map(format_ods_text, names))}</table:table-header-rows>"
        + format_ods_row(
            format_ods_value("float", "value", 301),
            format_ods_value("percentage", "value", 1.125),
            format_ods_value("date", "date-value", "2023-01-05"),
            format_ods_value("time", "time-value", "PT30H00M01S"),
            format_ods_value("boolean", "boolean-value", "true"),
            '<table:table-cell table:formula="of:=1+1"/>',
            format_ods_text(
                'a<text:s text:c="2"/>b<text:span text:style-name="up">1</text:span></text:p>'
                "<office:annotation><text:p>comment</text:p></office:annotation><text:p>c",
                'table:number-columns-spanned="2"',
            ),
            attributes='table:number-rows-repeated="2" table:visibility="filter"',
        )
        + format_ods_row(attributes='table:number-rows-repeated="1048000"'),
    )
    columns, _, warnings = read_typed_file(path)
    expected = ["03-01", Decimal("1.125"), date(2023, 1, 5), "30:00:01", True, None, "a  b\nc"]
    assert columns == {name: [value] * 2 for name, value in zip(names, expected, strict=True)}
    for text in "others: rows 2, 3.", "others: column B.", "null, in column F.", "removed in column G.":
        assert text in " ".join(warnings)
    assert read_structure(path).merged_ranges == [CellRange(1, 6, 1, 7)]


@pytest.mark.parametrize(
    "table_xml, code",
    [
        (format_ods_row(format_ods_text("a")) + "<table:table-row>", "BAD-WORKBOOK"),
        (format_ods_row(format_ods_value("float", "value", "x")), "BAD-WORKBOOK"),
        (format_ods_row(format_ods_text("a", 'table:number-columns-repeated="999999999"')), "BAD-WORKBOOK"),
        (format_ods_row(format_ods_text("a"), attributes='table:number-rows-repeated="999999999"'), "TOO-LARGE"),
    ],
    ids=["unclosed", "number", "columns", "rows"],
)
def test_a_malformed_or_oversized_ods_is_rejected(tmp_path, table_xml, code):
    with pytest.raises(WholesumError) as error:
        read_typed_file(write_ods(tmp_path, table_xml))
    assert error.value.code == code


@pytest.mark.parametrize("byte_count", [8, 600, 2000])
def test_a_truncated_xls_is_rejected(tmp_path, byte_count):
    workbook = xlwt.Workbook()
    workbook.add_sheet("A").write(0, 0, "a")
    workbook.save(tmp_path / "book.xls")
    with pytest.raises(WholesumError) as error:
        read_typed_file(write_file(tmp_path, "cut.xls", (tmp_path / "book.xls").read_bytes()[:byte_count]))
    assert error.value.code == "BAD-WORKBOOK"
