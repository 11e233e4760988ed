import random
from unittest import mock

import pytest

from wholesum.landing.journal import Journal
from wholesum.registry.datasets import REMOVAL_KIND, REVIEW_KIND, Catalog, get_catalog
from wholesum.registry.model import Owned, Plan, ReconciliationResult, Source


def generate_journal_lines(journal, rng):
    """Append loads, retries, reviews and removals to `journal`, and yield after each line."""
    failed_run_ids = []
    for number in range(40):
        registered = Catalog(journal).list_registered()
        if registered and rng.random() < 0.3:
            run_id, kind = f"decision{number}", rng.choice([REVIEW_KIND, REMOVAL_KIND])
            journal.start(run_id, kind, {"dataset_ids": [rng.choice(registered).id]}, [])
        else:
            run_id = failed_run_ids.pop() if failed_run_ids and rng.random() < 0.6 else f"load{number}"
            relation = {"schema_name": "main", "table_name": rng.choice("ab")}
            datasets = [{"id": f"{number}-{index}", **relation} for index in range(rng.randint(1, 2))]
            mode = rng.choice(["create", "append", "replace"])
            journal.start(run_id, "files.add", {"registry": {"mode": mode, "datasets": datasets}}, [])
        yield
        if run_id.startswith("load") and rng.random() < 0.3:
            failed_run_ids.append(journal.fail(run_id, "Failed.").run_id)
        else:
            journal.complete(run_id, {})
        yield


@pytest.mark.parametrize("seed", range(5))
def test_an_updated_catalog_equals_a_new_one(tmp_path, seed):
    journal, rng = Journal(tmp_path / "journal.ndjson"), random.Random(seed)
    with mock.patch("os.fsync"):
        journal.create()
        catalog = get_catalog(journal)
        for _ in generate_journal_lines(journal, rng):
            if rng.random() < 0.5:
                expected = Catalog(journal)
                assert get_catalog(journal) is catalog
                assert (list(catalog.all.items()), catalog.entries) == (list(expected.all.items()), expected.entries)
                assert catalog.list_by_relation("main", "a") == expected.list_by_relation("main", "a")
    assert catalog.all


def test_serializers_keep_the_journal_format():
    source = Source("book.xlsx", "text/csv", 3, "ab", part="Sheet")
    stored = {
        "original_filename": "book.xlsx",
        "content_type": "text/csv",
        "size_bytes": 3,
        "file_hash": "ab",
        "source_type": "file",
        "source_url": None,
        "part": "Sheet",
    }
    assert source.to_dict() == stored
    declared = stored | {"schema_name": "main", "table_name": "book", "description": None, "group_name": "finance"}
    plan = Plan.from_payload({"mode": "replace", "datasets": [declared]})
    assert plan == Plan([source], "main", "book", "replace", group="finance")
    owned, counts = Owned([("main", "book")], ["book_src"], []), ReconciliationResult("rows", 3, 2, 1, "A footer.")
    assert (owned.to_list(), counts.to_list()) == (
        [[["main", "book"]], ["book_src"], []],
        ["rows", 3, 2, 1, "A footer."],
    )
    assert (Owned.from_list(owned.to_list()), ReconciliationResult.from_list(counts.to_list())) == (owned, counts)
