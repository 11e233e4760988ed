version: 2

macros:
  - name: checked_json
    description: The text unchanged, or an error if it is not JSON.
  - name: json_elements
    description: One row for each element of the JSON array in a text, or under `key` of the object in it.
  - name: json_scalar
    description: A text or a date as JSON text.
  - name: sorted_concat
    description: An aggregate of strings in byte order, joined by commas.
  - name: quote_literal
    description: A SQL string literal.
  - name: describe_relation
    description: Returns the name and type of each column of a relation.
  - name: describe_query
    description: Returns the name and type of each column of a query, without running it.
  - name: execute_statement
    description: Runs SQL in the current transaction, and begins one if there is none.
  - name: begin_model
    description: Asserts the run lock and runs the pre-hooks.
  - name: commit_model
    description: Applies grants and docs, runs the post-hooks and commits. Returns the materialization's result.
  - name: create_or_replace_table
    description: Creates a table from a query, with its configured indexes.
  - name: ensure_table
    description: Creates a table with no rows unless one with the model's columns exists. Returns whether it did.
  - name: has_model_columns
    description: Whether a relation is a table with the model's column names, types and order.
  - name: refresh_constraints
    description: Under `--full-refresh`, applies a contract's changed constraints to a table that is kept.
  - name: get_sync_rows_sql
    description: Returns statements that write only the rows that differ between a table and a query.
  - name: replace_relation
    description: Replaces a relation and keeps what is attached to it, or fails and names what no longer fits.
  - name: is_view_rebuilt
    description: Whether this run redefines or drops a view.
  - name: raise_dependents_error
    description: Fails the model and names the objects that do not fit its new columns, if there are any.
  - name: get_postgres_attachments_sql
    description: Returns a query for the grants, indexes, triggers, policies and views of a relation.
  - name: list_duckdb_indexes
    description: Returns the indexes of a table, with their SQL.
  - name: list_duckdb_views
    description: Returns all views, with SQL that creates each again.
  - name: list_duckdb_dependent_views
    description: Returns the views that read a relation, directly or not, in dependency order.
  - name: reads_relation
    description: Whether a view's SQL names a relation.
  - name: contains_identifier
    description: Whether SQL contains an identifier as a whole word, in any case.
