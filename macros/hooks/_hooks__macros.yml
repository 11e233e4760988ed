version: 2

macros:
  - name: start_run
    description: The on-run-start hook. It creates raw tables, takes the run lock, and checks the selected nodes' relations.
  - name: finish_run
    description: The on-run-end hook. It records the results for `wholesum status`, drops retired relations and unlocks.
  - name: abort_run
    description: Releases the run lock and stops the run from on-run-start, before any node.
  - name: acquire_run_lock
    description: Waits until no other dbt run writes to the database.
  - name: assert_run_lock
    description: Begins a transaction in which the run cannot lose its lock. Call it again after each commit.
  - name: release_run_lock
    description: Releases the run lock, if this run holds it.
  - name: refresh_relation_cache
    description: Updates dbt's relation cache from the database.
  - name: create_raw_tables
    description: Creates the missing raw tables and columns, so that `dbt build` passes before anything has landed.
  - name: list_raw_tables
    description: Returns Wholesum's own source tables, without those of datasets and users.
  - name: get_missing_raw_tables_sql
    description: Returns the DDL for the missing raw tables and columns.
  - name: check_relation_conflicts
    description: Stops the run if a selected model, seed or snapshot would overwrite a table that was loaded.
  - name: list_dataset_relations
    description: Returns the datasets' tables and views as `schema.name`, in lower case.
  - name: gate
    description: The pre-hook of a domain's marts. It fails the model while `violations` lists an error, in any selection.
  - name: add_seed_columns
    description: The pre-hook of a seed that is never dropped. It adds the columns that its table lacks.
  - name: record_builds
    description: Records the journal position at which a domain was built, for `wholesum status`.
  - name: record_failed_tests
    description: Records the data tests that failed in `raw_landing.failed_tests`.
  - name: record_downstream_models
    description: Records whether each of the user's models is current, stale or failed.
  - name: is_view
    description: Whether a node stores no rows of its own.
  - name: list_ancestors
    description: Returns the unique ids of all nodes and sources upstream of a node.
  - name: list_retired_relations
    description: Returns the relations of renamed or removed models that the project no longer uses.
  - name: drop_retired_relations
    description: Drops the retired and replaced relations that no view reads.
  - name: is_hook_running
    description: Whether this dbt command runs the on-run hooks, and does not only render them.
