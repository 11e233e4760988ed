version: 2

macros:
  - name: create_fire_function
    description: Creates a table function in fire_data, on either database.
  - name: create_get_fire_data
    description: Creates the SQL function `fire_data.get_fire_data`.
  - name: select_fire_data
    description: The body of `get_fire_data`. It never adds across filters.
  - name: match_requested_series
    description: A condition that keeps the rows which a call of `get_fire_data` asks for.
  - name: match_filter_argument
    description: Whether a parameter's comma-separated list names a filter.
  - name: select_argument_error
    description: No row, or one that says why `get_fire_data` rejects its arguments.
  - name: create_filter_trigger_function
    description: Creates the PostgreSQL trigger function that rejects facts with wrong filters.
  - name: attach_filter_trigger
    description: Attaches that trigger to a fact table on PostgreSQL.
  - name: create_probe_slice_coverage
    description: Creates the SQL function `fire_data.probe_slice_coverage`.
  - {name: duckdb__create_fire_function, description: Creates the function as a table macro.}
  - {name: postgres__create_fire_function, description: Creates the function as a stable SQL function.}
  - {name: default__create_filter_trigger_function, description: No statement.}
  - {name: postgres__create_filter_trigger_function, description: Creates `enforce_fact_filter_code_axes`.}
  - {name: default__attach_filter_trigger, description: No statement.}
  - {name: postgres__attach_filter_trigger, description: Creates a statement trigger for inserts and one for updates.}
  - {name: duckdb__create_error_function, description: No statement; DuckDB has `error`.}
  - {name: postgres__create_error_function, description: Creates a function that raises its argument as an error.}
  - {name: duckdb__raise_sql_error, description: An expression that raises an error on DuckDB.}
  - {name: postgres__raise_sql_error, description: An expression that raises an error on PostgreSQL.}
  - {name: default__add_slice_index_condition, description: No condition.}
  - {name: postgres__add_slice_index_condition, description: A redundant condition that selects the index on slice_id.}
