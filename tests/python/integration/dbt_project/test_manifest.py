"""The project's own rules, checked on dbt's manifest."""

import copy
import re
import runpy

import pytest
import yaml

from support.needs import REPOSITORY
from wholesum.transform.dbt_nodes import is_wholesum_node

SCRIPT = runpy.run_path(str(REPOSITORY / "scripts/write_table_reference.py"))
LAYERS = ("staging", "intermediate", "marts")
PUBLISHED_SCHEMAS = ("audit", "law", "fire_data", "app")
GATES = {"law": "model.wholesum.law_violations", "fire_data": "model.wholesum.int_fire__violations"}
RELEASE_1_MODELS = """
amendments citations data_sources dataset_reconciliation fact_daily fact_yearly fire_categories fire_coverage
fire_dimensions fire_filters fire_measures fire_reconciliation fire_sources fire_violations ig_act ig_act_build
ig_act_source_map ig_content_blob ig_metadata_delta ig_missing_interval ig_missing_interval_meta ig_node_interval
ig_run ig_schema_meta ig_source_ref ig_version_state ingest_runs int_fire__balances int_fire__catalog_faults
int_fire__category_keys int_fire__placements int_fire__slice_faults int_fire__slice_years int_fire__slices
int_fire__undone_runs int_fire__violations int_law__builds int_law__copies int_law__gaps int_law__intervals
int_law__members int_law__pieces int_law__proofs int_law__publications int_law__step_texts int_law__step_versions
int_law__timeline int_law__wordings law_members law_reconciliation law_violations ledger_events pii_findings
pii_reviews published_years reconciliation stg_downloads__files stg_downloads__update_notices stg_fire__buckets
stg_fire__categories stg_fire__dimensions stg_fire__filters stg_fire__measures stg_fire__slices stg_fire__sources
stg_fire__undos stg_fire__waivers stg_landing__runs stg_normattiva__amending_acts stg_normattiva__exclusions
stg_normattiva__members stg_normattiva__node_spans stg_normattiva__node_texts stg_normattiva__snapshots
stg_registry__attempts stg_registry__datasets stg_registry__decisions stg_registry__findings stg_registry__proofs
stg_validation__results user_groups users validations violations
""".split()
RAW_TABLES = {"law": "source.wholesum.normattiva.snapshots", "fire_data": "source.wholesum.fire.buckets"}


@pytest.fixture(scope="module")
def manifest():
    return SCRIPT["parse_project"]()


def list_models(manifest):
    return [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]


def list_parents(manifest, node):
    return [manifest["nodes"].get(id) or manifest["sources"][id] for id in node["depends_on"]["nodes"]]


def find_ancestors(manifest, id):
    ancestor_ids, queue = set(), [id]
    while queue:
        new = set(manifest["parent_map"][queue.pop()]) - ancestor_ids
        ancestor_ids |= new
        queue += new
    return ancestor_ids


def get_layer_index(node):
    return LAYERS.index(node["fqn"][1]) if node["resource_type"] == "model" else -1


def find_layer_violations(manifest):
    for node in list_models(manifest):
        for parent in list_parents(manifest, node):
            if parent["resource_type"] == "source" and get_layer_index(node) != 0:
                yield f"{node['name']} reads a source, but is not staging"
            if get_layer_index(parent) > get_layer_index(node):
                yield f"{node['name']} reads {parent['name']}, of a later layer"
            if {node["group"], parent.get("group")} == {"law", "fire"}:
                yield f"{node['name']} reads {parent['name']}, of another domain"


def find_name_violations(manifest):
    for node in list_models(manifest):
        prefix = {"staging": "stg", "intermediate": "int"}.get(node["schema"])
        if prefix and not node["name"].startswith(f"{prefix}_{node['fqn'][2]}__"):
            yield f"{node['name']} is not named {prefix}_{node['fqn'][2]}__<what>"


def find_description_violations(manifest):
    seeds = [node for node in manifest["nodes"].values() if node["resource_type"] == "seed"]
    macros = [macro for macro in manifest["macros"].values() if macro["package_name"] == "wholesum"]
    # A dispatched implementation is described with its interface, or in a comment.
    macros = [macro for macro in macros if not re.match("(default|duckdb|postgres)__", macro["name"])]
    sources = list(manifest["sources"].values())
    for node in [*sources, *seeds, *list_models(manifest), *macros, *manifest["exposures"].values()]:
        if not node["description"].strip():
            yield f"{node['unique_id']} has no description"
    for node in [*sources, *seeds, *(node for node in list_models(manifest) if node["schema"] in PUBLISHED_SCHEMAS)]:
        described = {name for name, column in node["columns"].items() if column["description"].strip()}
        names = set(node["columns"])
        if node in seeds:
            names |= set((REPOSITORY / node["original_file_path"]).read_text("utf-8").partition("\n")[0].split(","))
        yield from (f"{node['unique_id']}.{name} has no description" for name in sorted(names - described))


def find_key_violations(manifest):
    keys = SCRIPT["find_tested_keys"](manifest)
    for node in list_models(manifest):
        # An ephemeral model has no relation. The key of int_law__wordings is tested on its view, ig_content_blob.
        needs_key = node["config"]["materialized"] != "ephemeral" and node["name"] != "int_law__wordings"
        if needs_key and node["unique_id"] not in keys:
            yield f"{node['name']} does not test its key"


def find_contract_violations(manifest):
    for node in list_models(manifest):
        is_published = node["schema"] in PUBLISHED_SCHEMAS
        if is_published and not node["config"]["contract"]["enforced"]:
            yield f"{node['name']} has no enforced contract"
        if is_published != (node["access"] == "public"):
            yield f"{node['name']} is in {node['schema']}, but has {node['access']} access"
        if not node["group"]:
            yield f"{node['name']} has no group"


def find_gate_violations(manifest):
    for node in list_models(manifest):
        if gate := GATES.get(node["schema"]):
            hooks = " ".join(hook["sql"] for hook in node["config"]["pre-hook"])
            if gate not in node["depends_on"]["nodes"] or "gate(" not in hooks:
                yield f"{node['name']} is not behind its gate"
    for schema, gate in GATES.items():
        if RAW_TABLES[schema] not in find_ancestors(manifest, gate):
            yield f"{gate} does not descend from its raw tables"


def find_materialization_violations(manifest):
    for node in list_models(manifest):
        materialized, may_refresh = node["config"]["materialized"], node["config"]["full_refresh"] is not False
        if materialized in ("view", "table") or materialized == "incremental" and may_refresh:
            yield f"{node['name']} has one of dbt's materializations, which drop grants and dependent views"


def find_ownership_violations(manifest):
    for node in list_models(manifest):
        if not (is_wholesum_node(node) and node["config"]["meta"].get("is_wholesum")):
            yield f"{node['name']} would be taken for a user's model"


RULES = [find_materialization_violations, find_ownership_violations]
RULES += [
    find_layer_violations,
    find_name_violations,
    find_description_violations,
    find_key_violations,
    find_contract_violations,
    find_gate_violations,
]


@pytest.mark.parametrize("rule", RULES)
def test_project_satisfies_the_rule(manifest, rule):
    assert list(rule(manifest)) == []


@pytest.mark.parametrize("rule", RULES)
def test_rule_finds_an_invalid_model(manifest, rule):
    invalid = copy.deepcopy(manifest["nodes"]["model.wholesum.fact_yearly"])
    invalid |= {"unique_id": "model.wholesum.invalid", "name": "invalid", "description": "", "group": None}
    invalid["depends_on"]["nodes"] = [RAW_TABLES["fire_data"]]
    invalid["config"]["materialized"] = "table"
    if rule is find_name_violations:
        invalid["schema"] = "staging"
    violations = list(rule(manifest | {"nodes": manifest["nodes"] | {invalid["unique_id"]: invalid}}))
    assert any("invalid" in violation for violation in violations)


def test_each_released_model_is_current_or_retired(manifest):
    relations = yaml.safe_load((REPOSITORY / "dbt_project.yml").read_text())["vars"]["retired_relations"]
    retired = {relation.partition(".")[2] for relation in relations}
    assert set(RELEASE_1_MODELS) - {node["name"] for node in list_models(manifest)} - retired == set()


def test_failed_reconciliation_test_skips_no_model(manifest):
    tests = [node for node in manifest["nodes"].values() if "reconciliation" in node["tags"]]
    assert len(tests) >= 3
    for model in list_models(manifest):
        ancestor_ids = find_ancestors(manifest, model["unique_id"])
        assert [test["name"] for test in tests if set(test["depends_on"]["nodes"]) <= ancestor_ids] == []


def test_arrival_of_law_and_fire_data_has_a_freshness_rule(manifest):
    timed = {node["source_name"] for node in manifest["sources"].values() if node["loaded_at_field"]}
    assert timed >= {"normattiva", "fire"}


def test_overview_links_resolve(manifest):
    links = re.findall(
        r"#!/(?:model|exposure)/([\w.]+)", manifest["docs"]["doc.wholesum.__overview__"]["block_contents"]
    )
    assert links and set(links) <= {*manifest["nodes"], *manifest["exposures"]}


def test_report_exposure_names_every_table_that_the_report_reads(manifest):
    code = "".join(path.read_text("utf-8") for path in (REPOSITORY / "extract/wholesum/report/page").glob("*.py"))
    read = set(re.findall(r"(?:from|join) ((?:audit|law|fire_data|intermediate)\.\w+)", code))
    exposed = list_parents(manifest, manifest["exposures"]["exposure.wholesum.audit_report"])
    assert read and read <= {f"{node['schema']}.{node['alias']}" for node in exposed}


def test_table_reference_has_not_drifted(manifest):
    is_current = SCRIPT["PAGE"].read_text("utf-8") == SCRIPT["render_reference"](manifest)
    assert is_current, "Run `python scripts/write_table_reference.py`."
