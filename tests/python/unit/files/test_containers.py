import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.files_inputs import write_file, write_workbook
from support.files_reading import read_file, read_tables
from wholesum.common.errors import WholesumError
from wholesum.files.readers import containers, formats

CSV = b"town,n\nAlta,1\nVik,2\n"
ROWS = [("Alta", 1), ("Vik", 2)]


def make_zip(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(output := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def make_tar():
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("towns.csv"))
    return output.getvalue()


@pytest.mark.parametrize(
    "name, content",
    [
        ("towns.csv.gz", gzip.compress(CSV)),
        ("misnamed.csv", gzip.compress(CSV)),
        ("concatenated.gz", gzip.compress(CSV[:10]) + gzip.compress(CSV[10:])),
        ("towns.zip", make_zip({"../../towns.CSV": CSV})),
        ("macos.zip", make_zip({"a/": "", "a/towns.csv": CSV, "__MACOSX/a/._towns.csv": b"\0\5", ".DS_Store": "x"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_compressed_file_gives_the_same_table(tmp_path, name, content):
    result = read_file(tmp_path, content, name)
    assert (result.rows, result.warnings) == (ROWS, "")
    assert not list(tmp_path.rglob("member*"))


def test_each_member_and_each_sheet_is_a_table(tmp_path):
    workbook = write_workbook(tmp_path, North=[["town", "n"], *ROWS], South=[["town", "n"], ["Voss", 3]]).read_bytes()
    members = {"book.xlsx": workbook, "a/towns.csv": CSV, "b/towns.csv": CSV, "README.txt": "Text", "map.pdf": "%PDF"}
    path = write_file(tmp_path, "all.zip", make_zip(members, zipfile.ZIP_STORED))
    tables = read_tables(path, tmp_path)
    assert {name: table.rows for name, table in tables.items()} == {
        "input_book_north": ROWS,
        "input_book_south": [("Voss", 3)],
        "input_towns": ROWS,
        "input_towns_2": ROWS,
    }
    assert "2 other files" in tables["input_towns"].warnings
    assert list(read_tables(path, tmp_path, sheets=["B/towns.csv"])) == ["input"]
    assert read_tables(path, tmp_path, sheets=["south"])["input"].rows == [("Voss", 3)]
    with pytest.raises(WholesumError, match="no file or sheet east"):
        read_tables(path, tmp_path, sheets=["east"])


def test_geojson_is_recognized_inside_gzip(tmp_path):
    layer = {"type": "FeatureCollection", "features": [{"type": "Feature", "properties": {"n": 1}, "geometry": None}]}
    assert read_file(tmp_path, gzip.compress(json.dumps(layer).encode()), "a.geojson.gz").columns["n"] == "bigint"


@pytest.mark.parametrize(
    "name, content, code",
    [
        ("truncated.csv.gz", gzip.compress(CSV)[:-6], "BAD-CONTAINER"),
        ("truncated.zip", make_zip({"a.csv": CSV})[:-30], "BAD-CONTAINER"),
        ("checksum.zip", make_zip({"a.csv": CSV}, zipfile.ZIP_STORED).replace(b"Alta", b"Alto"), "BAD-CONTAINER"),
        ("pictures.zip", make_zip({"a.png": b"\x89PNG"}), "UNSUPPORTED-FORMAT"),
        ("nested.gz", gzip.compress(gzip.compress(CSV)), "UNSUPPORTED-FORMAT"),
        ("towns.tar.gz", make_tar(), "UNSUPPORTED-FORMAT"),
        ("large.csv.gz", gzip.compress(b"0" * (2 << 20)), "TOO-LARGE"),
        ("large.zip", make_zip({"a.csv": b"0" * (2 << 20)}), "TOO-LARGE"),
        ("many.zip", make_zip({f"{number}.csv": CSV for number in range(201)}), "TOO-LARGE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_container_is_rejected(tmp_path, monkeypatch, name, content, code):
    monkeypatch.setattr(containers, "SMALL_FILE_BYTES", 1 << 20)
    with pytest.raises(WholesumError) as caught:
        read_file(tmp_path, content, name)
    assert caught.value.code == code
    assert not list(tmp_path.rglob("member*"))


@pytest.mark.parametrize("name", ["towns.csv", "towns.csv.gz", "towns.CSV.ZIP", "towns.zip", "towns.gz"])
def test_the_table_name_has_no_suffix(name):
    assert formats.get_stem(Path(name)) == "towns"
