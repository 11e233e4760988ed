from contextlib import closing
from datetime import date
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from support.files_inputs import write_workbook
from wholesum.common import xml_stream
from wholesum.common.cells import DateText, NumberText, SheetStatistics
from wholesum.common.xlsx import Workbook
from wholesum.files.options import Options
from wholesum.files.readers.workbooks import open_workbook
from wholesum.files.readers.xlsx import read_sheet


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.lists(st.none() | st.integers(-999, 999) | st.text("aø<&\n ", min_size=1), max_size=30), max_size=6))
def test_any_sheet_round_trips_in_small_xml_chunks(tmp_path_factory, cells):
    rows = [["x", *row] for row in cells] or [["x"]]
    path = write_workbook(tmp_path_factory.getbasetemp(), A=rows)
    with closing(open_workbook(path)) as workbook, mock.patch.object(xml_stream, "CHUNK_BYTES", 37):
        [batch] = read_sheet(workbook, "A", Options(header_row=0, keep_footer=True)).batches
    actual = {
        (row_index, label): cell
        for label, array in batch.items()
        for row_index, cell in enumerate(array.to_pylist())
        if cell
    }
    assert actual == {
        (row_index, f"column {number}"): str(cell)
        for row_index, row in enumerate(rows)
        for number, cell in enumerate(row, start=1)
        if cell is not None
    }


def test_verbatim_mode_marks_every_number_and_keeps_stored_empty_cells(tmp_path):
    path = write_workbook(tmp_path, A=[[], [(301, "0000"), "7", 1.5, (date(2023, 1, 31), "d.m.y"), (None, "0.0")]])
    rows = {}
    for is_verbatim in False, True:
        with closing(Workbook(path, 1 << 20, is_verbatim)) as workbook:
            rows[is_verbatim] = list(workbook.iter_rows(workbook.sheets[0], SheetStatistics()))
    assert rows[False] == [[], ["0301", "7", "1.5", "2023-01-31"]]
    assert rows[True] == [[], ["301", "7", "1.5", "2023-01-31", ""]]
    assert [type(cell) for cell in rows[True][1]] == [NumberText, str, NumberText, DateText, str]
