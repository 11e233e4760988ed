version: 2

macros:
  - name: get_law_id
    description: A short id from a natural key, the same on both databases and after a rebuild.
  - name: get_publication_key
    description: The natural key of a publication, from its Gazzetta Ufficiale date and codice.
  - name: materialization_incremental_by_build_default
    description: A materialization that computes only the stale builds of a table, in bounded steps that survive a kill.
  - name: in_build_step
    description: A condition that keeps the builds of the current step.
  - name: in_step_range
    description: A condition that keeps the current step's range of batch_id or build_id.
  - name: define_build_step
    description: Defines the session constants that the step conditions read.
  - name: get_builds_sql
    description: The builds that an `incremental_by_build` table should contain, with a checksum of their inputs.
  - name: get_stale_builds_sql
    description: The builds whose rows are missing, damaged, or computed from other SQL or inputs, by step.
  - name: get_by_build_ancestors
    description: The names of a node's `incremental_by_build` ancestors.
  - name: get_record_step_sql
    description: Records the checksums of the rows that a step inserted.
  - name: is_sql_digest_recorded
    description: Whether any build of the model was computed from its present SQL.
  - name: ensure_build_table
    description: Creates an `incremental_by_build` table, or replaces it if its columns changed.
  - name: delete_other_builds
    description: Deletes a model's rows and checksums for the builds that a relation does not list.
  - name: get_checksums_sql
    description: The row count and checksums of a table, or of each build in it.
  - name: should_verify_long_text
    description: Whether this invocation also hashes the long text columns.
  - name: record_table_checksum
    description: A hook that records the checksum of a table whose model selects all its rows.
  - name: get_checksum_mismatches_sql
    description: The builds of a table whose rows differ from those that its model wrote.
  - name: get_law_model
    description: A model's node in the graph.
  - name: require_complete_builds
    description: Stops ig_act_build from publishing a build whose rows are not all in place.
  - name: delete_replaced_builds
    description: A hook of ig_act_build that deletes the rows of the builds that it no longer lists.
  - name: delete_unless_in
    description: Deletes the rows of a table whose key is no longer in another.
  - name: get_wordings_model_name
    description: The model whose table stores the rows of `ig_content_blob`, which on DuckDB is a view.
  - name: create_text_functions
    description: Creates the SQL functions `law.text_at` and `law.article_at`.
  - name: hash_columns
    description: A 64-bit hash of several values.
  - name: define_session_constant
    description: Defines a temporary function that returns a constant.
  - name: get_session_constant
    description: Calls a function from `define_session_constant`.
  - name: insert_step_rows
    description: Inserts the rows of a step and records their checksums.
  - name: get_steps_per_commit
    description: The number of steps in one transaction.
  - name: limit_step_memory
    description: Bounds DuckDB's cache for the steps of a law model, and returns the limit to restore.
  - name: set_law_planner_options
    description: Sets PostgreSQL's planner and memory options for the law models' large joins.
  - name: analyze_relation
    description: Gathers PostgreSQL's statistics for a table that was just written.
  - name: create_table_function
    description: Creates or replaces a SQL function that returns rows.
  - name: join_text_parts
    description: The text that a list of parts stores.
  - name: materialization_state_table_default
    description: A materialization that creates an empty table for other models to fill, and keeps its rows.
  - name: retains_deleted_keys
    description: Whether a unique index on a relation can reject the key of a deleted row.
  - name: recreate_without_stale_rows
    description: Replaces a table with a copy that lacks the rows of all stale builds.
