import gzip
import zipfile

from support.files_inputs import add_file, write_file


def test_compressed_files_and_dialects_load_with_their_options(warehouse, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/notes.csv", 'id,note\n1,"say \\"hi\\" now"\n')
        archive.writestr("data/ratios.csv", 'code,ratio\n="0301",1.5\n="17",-Infinity\n')
    amounts = write_file(tmp_path, "amounts.csv.gz", gzip.compress(b"town,amount\nAlta,120\nVik,(14)\n"))
    datasets = add_file(warehouse, tmp_path / "export.zip", amounts, "--accounting-signs")["datasets"]
    assert [dataset["table_name"] for dataset in datasets] == ["export_notes", "export_ratios", "amounts"]
    assert warehouse.fetch_scalar("select note from main.export_notes") == 'say "hi" now'
    assert warehouse.fetch_all("select * from main.export_ratios order by 1") == [("0301", 1.5), ("17", -float("inf"))]
    assert warehouse.fetch_scalar("select sum(amount) from main.amounts") == 106
