version: 2

sources:
  - name: landing
    schema: raw_landing
    loader: wholesum
    description: The journal's runs as applied to this database, and the state of dbt's builds.
    tables:
      - name: runs
        description: One row for each run in the journal that this database has applied.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: kind, data_type: text, description: "The domain and the action, such as law.ingest."}
          - {name: status, data_type: text, description: "running, completed or failed."}
          - {name: journal_seq, data_type: bigint, description: The journal line that set the status. It orders runs.}
          - {name: started_at, data_type: timestamptz, description: When the run first started. A replay keeps it.}
          - {name: finished_at, data_type: timestamptz, description: When it ended; null while it runs.}
          - {name: payload_json, data_type: text, description: All that a replay needs beside the archive.}
          - {name: result_json, data_type: text, description: The counters that the run reported.}
          - {name: error_message, data_type: text, description: Why it failed.}
      - name: _dlt_loads
        description: dlt's table of completed loads, plus run_id. A row is written in the transaction of its package.
        columns:
          - {name: load_id, data_type: text, description: dlt's id of the package.}
          - {name: schema_name, data_type: text, description: "The dlt schema, which is named after the pipeline."}
          - {name: status, data_type: bigint, description: "0, which is dlt's status of a completed load."}
          - {name: inserted_at, data_type: timestamptz, description: When this database loaded it.}
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - name: owner
        description: At most one row, naming the journal that fills this database.
        columns:
          - {name: home_id, data_type: text, description: The id in the journal's first line.}
          - {name: format_version, data_type: integer, description: The format of the raw tables.}
      - name: builds
        description: One row for each domain whose models have all been built in one dbt run.
        columns:
          - {name: domain, data_type: text, description: law or fire.}
          - {name: journal_seq, data_type: bigint, description: The last journal line that had landed by then.}
      - name: failed_tests
        description: One row for each dbt data test that failed when it last ran.
        columns:
          - {name: test_id, data_type: text, description: The test's unique id in dbt.}
      - name: run_lock
        description: On PostgreSQL, one row while a dbt run holds the lock that serializes runs.
        columns:
          - {name: invocation_id, data_type: text, description: dbt's id of the run.}
          - {name: owner, data_type: text, description: "The home that started the run, or else the run's id."}
          - {name: role_name, data_type: text, description: The role that the run connects as.}
          - {name: application_name, data_type: text, description: The application name of its connections.}
          - {name: acquired_at, data_type: timestamptz, description: When the run took the lock.}
      - name: downstream_models
        description: One row for each of the user's own models and snapshots that descends from a mart or a source.
        columns:
          - {name: node_id, data_type: text, description: The node's unique id in dbt.}
          - {name: schema_name, data_type: text, description: The schema of its relation.}
          - {name: relation_name, data_type: text, description: The name of its relation.}
          - {name: state, data_type: text, description: "current, stale (a table upstream was built after it) or failed."}
          - {name: sources_json, data_type: text, description: The schema and table of each source upstream of it.}
          - {name: is_view, data_type: boolean, description: Whether it is materialized as a view.}
          - {name: reads_mart, data_type: boolean, description: Whether one of Wholesum's marts is upstream of it.}
          - {name: journal_seq, data_type: bigint, description: The last journal line that its rows reflect.}
