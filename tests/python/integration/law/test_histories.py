"""Generated histories, delivered in any order and over several runs."""

import random
from datetime import date, timedelta

import pytest

from support.law_acts import REPEALED, Act, Article, write_export
from support.law_tables import read_intervals, read_published_rows, select_nodes_at
from wholesum.law import loading
from wholesum.law.parse import tasks

SEED = 1953


def make_history(number, rng):
    day = date(2001, 3, 1)
    act = Act(number).add_version(str(day), {str(n): f"Testo {n}." for n in range(1, rng.randint(2, 6))})
    for _ in range(rng.randint(0, 9)):
        day += timedelta(days=rng.choice([0, 1, 40, 400]))
        articles = dict(act.versions[-1].articles)
        for _ in range(rng.randint(0, 3)):
            key = rng.choice(list(articles))
            text = articles[key].text
            # Few wordings, so that old ones come back.
            change = rng.choice(["reword", "mark", "note", "repeal", "add", "drop", "move"])
            if change == "drop" and len(articles) > 1:
                del articles[key]
            elif change == "move":
                articles[key] = articles.pop(key)
            else:
                articles[f"{key[0]}-bis" if change == "add" else key] = {
                    "mark": Article(f"(({strip_markers(text)}))"),
                    "note": Article(text, notes=(("1", f"Nota {rng.randint(1, 2)}."),)),
                    "repeal": Article(REPEALED),
                }.get(change, Article(f"Testo {rng.randint(1, 3)}."))
        act.add_version(str(day), articles)
    return act


def strip_markers(text):
    return text.strip("()")


@pytest.mark.long
def test_any_delivery_gives_the_right_text_and_the_tables_of_a_fresh_build(
    warehouse, make_warehouse, tmp_path, monkeypatch
):
    rng = random.Random(SEED)
    acts = [make_history(number, rng) for number in range(1, 81)]
    members = [member for act in acts for member in act.make_members().items()]
    fresh = make_warehouse("duckdb", "fresh")
    fresh.run("law", "ingest", write_export(tmp_path / "all.zip", dict(members)))

    # Small enough for several tasks, checkpoints and build steps.
    monkeypatch.setattr(tasks, "TASK_BYTES", 20_000)
    monkeypatch.setattr(loading, "CHECKPOINT_BYTES", 100_000)
    project = warehouse.project / "dbt_project.yml"
    project.write_text(project.read_text().replace("law_step_bytes: 60000000", "law_step_bytes: 200000"))
    deliveries = rng.sample(members + rng.sample(members, 60), len(members) + 60)
    for run in range(4):
        export = write_export(tmp_path / f"{run}.zip", dict(deliveries[run::4]))
        warehouse.run("law", "ingest", export, "--workers", 2, *(["--no-build"] if run == 1 else []))

    assert read_published_rows(warehouse) == read_published_rows(fresh)
    assert warehouse.fetch_scalar("select count(*) from law.ig_missing_interval") == 0
    for act in acts:
        rows = read_intervals(warehouse, act.urn)
        starts = [date.fromisoformat(version.date) for version in act.versions]
        for day in {str(start + timedelta(days=shift)) for start in starts for shift in (-1, 0, 1)}:
            in_force = [version.articles for version in act.versions if version.date <= day] or [{}]
            assert [
                (node["number"], node["text"], node["status"] == "repealed", [note["text"] for note in node["notes"]])
                for node in select_nodes_at(rows, day)[1:]
            ] == [
                (key, strip_markers(article.text), "ABROGATO" in article.text, [note for _, note in article.notes])
                for key, article in in_force[-1].items()
            ], (
                act.urn,
                day,
            )
        ends = {(row["node_id"], row["valid_to"], row["text"]) for row in rows}
        assert not ends & {(row["node_id"], row["valid_from"], row["text"]) for row in rows}, "a needless interval"
