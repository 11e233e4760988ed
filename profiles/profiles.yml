config:
  send_anonymous_usage_stats: false

wholesum:
  target: "{{ env_var('WHOLESUM_TARGET', 'duckdb') }}"
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('WHOLESUM_HOME', 'warehouse') }}/wholesum.duckdb"
      schema: main
      threads: 2
      settings:
        TimeZone: UTC
        # Keep this: DuckDB 0.8.1 can destroy a table of long text that it checkpoints twice while the file is open.
        checkpoint_threshold: 100TB
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', 'localhost') }}"
      port: "{{ env_var('PGPORT', '5432') | as_number }}"
      user: "{{ env_var('PGUSER', env_var('USER', 'postgres')) }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'wholesum') }}"
      schema: public
      threads: 2
