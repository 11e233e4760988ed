"""Datasets and suites for the tests of `wholesum validate`."""

import json


def make_sales_csv(row_count, amount=lambda n: n + 100, note=lambda n: "ok"):
    return "id,amount,note\n" + "".join(f"{n},{amount(n)},{note(n)}\n" for n in range(1, row_count + 1))


def add_csv(warehouse, text, name="sales"):
    path = warehouse.project.parent / f"{name}.csv"
    path.write_text(text)
    warehouse.run("files", "add", path, "--name", name, "--replace")


def list_failures(warehouse, *arguments):
    """Run `validate`, check its exit status, and return the check and item of each failure."""
    result = warehouse.run("validate", *arguments, "--json", status=None)
    assert "results" in result.json, result.stdout
    failures = [(row["check"], row["item"]) for row in result.json["results"] if not row["passed"]]
    assert result.status == (1 if failures else 0), result.stdout
    return failures


def read_all_files(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


def make_expectation(expectation_type, meta=None, **arguments):
    return {"expectation_type": f"expect_{expectation_type}", "kwargs": arguments, "meta": meta or {}}


def write_suite(warehouse, name, *expectations, **fields):
    path = warehouse.project / "expectations" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"expectations": expectations, **fields}))
    return path
