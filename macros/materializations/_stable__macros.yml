version: 2

macros:
  - name: materialization_stable_view_default
    description: The materialization `stable_view`. It redefines a view and keeps its grants and dependent views.
  - name: materialization_stable_table_default
    description: >
      The materialization `stable_table`. It replaces a table's rows in one transaction and keeps its grants, indexes and
      dependent views. `refresh_strategy` is `replace_all`, `truncate` or `sync_rows`, which writes only the rows that
      differ, by `unique_key` if there is one.
