import io
import json

import pytest

from support.files_inputs import MULTILINE_CSV, NESTED_COLLECTION, write_file
from wholesum.files.readers import row_counts


@pytest.mark.parametrize("block_bytes", [1, 2, 3, 7, 64, 1 << 20])
def test_counts_do_not_depend_on_block_boundaries(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(row_counts, "BLOCK_BYTES", block_bytes)
    assert row_counts.count_unquoted_lines(write_file(tmp_path, "rows.csv", MULTILINE_CSV), ",", has_quoting=True) == 6
    assert row_counts.count_features(io.BytesIO(json.dumps(NESTED_COLLECTION, indent=1).encode())) == 3
    sheet = (
        '<x:worksheet><x:sheetData><x:row r="1"><t><![CDATA[<row>]]></t></x:row><!-- <row> --><x:row/></x:sheetData>'
        "<x:rowBreaks/><from><xdr:row>1</xdr:row></from></x:worksheet>"
    )
    assert [row_counts.count_sheet_rows(io.BytesIO(sheet.encode(codec))) for codec in ("utf-8", "utf-16")] == [2, 2]
