"""Builds invented input files, and adds them to a warehouse."""

import openpyxl

PLANTED = "kari.nordmann@planted-value.example.org"
CONTACTS = f"office,reach\nOslo,{PLANTED}\nBergen,by letter\n"
BUDGET = "code,place,amount\n0301,Oslo,1.50\n4601,Bergen,-2.25\n"
MULTILINE_CSV = "name,note\n" + "".join(f'n{number},"line\nbreak {number}"\n' for number in range(5))
NESTED_FEATURE = {"type": "Feature", "properties": {"note": '\\"features":[{\\', "features": [{}]}, "geometry": None}
NESTED_COLLECTION = {
    "type": "FeatureCollection",
    "links": [{}],
    "features": [NESTED_FEATURE] * 3,
    "crs": {"properties": {}},
}


def write_file(directory, name, content):
    path = directory / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_workbook(directory, name="book.xlsx", **sheets):
    """Write a workbook with the rows of each sheet. A cell is a value, or a tuple of a value and its number format."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row_number, row in enumerate(rows, start=1):
            for column, value in enumerate(row, start=1):
                cell = sheet.cell(row_number, column)
                cell.value, cell.number_format = value if isinstance(value, tuple) else (value, "General")
    workbook.save(directory / name)
    return directory / name


def add_file(warehouse, path, *options, status=0):
    return warehouse.run("files", "add", path, *options, "--json", status=status).json


def add_layer(warehouse, *arguments, status=0):
    return warehouse.run("files", "add-wfs", *arguments, "--json", status=status).json


def fetch_table_rows(warehouse, dataset):
    return warehouse.fetch_all(f'select * from "{dataset["schema_name"]}"."{dataset["table_name"]}"')


def find_files_containing(directory, text):
    return [path.name for path in directory.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
