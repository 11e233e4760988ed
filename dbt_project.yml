name: wholesum
version: "0.1.0"
config-version: 2
profile: wholesum
require-dbt-version: [">=1.5.2", "<1.6.0"]
packages-install-path: "{{ env_var('WHOLESUM_DBT_PACKAGES', 'dbt_packages') }}"

vars:
  # Acts are computed in steps of about this much text, with this much memory for DuckDB.
  law_step_bytes: 60000000
  law_duckdb_mb: 400
  # strict: an unmapped bucket stops the fire marts. soft: the rest publishes, with a warning.
  fire_posture: strict
  # On PostgreSQL, the lock of a killed dbt run expires after this long with no activity.
  run_lock_expiry_seconds: 10
  # What renamed and removed models of earlier releases left behind. A build drops each one that no view reads.
  retired_relations:
    - intermediate.int_fire__catalog_faults
    - intermediate.int_fire__placements
    - intermediate.amendments__builds
    - intermediate.citations__builds
    - intermediate.int_fire__slice_faults
    - intermediate.int_law__pieces
    - intermediate.int_law__proofs
    - staging.stg_registry__proofs

on-run-start:
  - "{% do start_run() %}"

on-run-end:
  - "{% do finish_run(results) %}"

models:
  wholesum:
    staging:
      +schema: staging
      +materialized: view
      +docs: {node_color: "#6b7c8f"}
      landing:
        +materialized: stable_view
        +tags: [law, fire, registry]
        +group: audit
        +meta: {is_wholesum: true}
      registry:
        +materialized: ephemeral
        +tags: [registry]
        +group: registry
        +meta: {is_wholesum: true}

      validation:
        +materialized: stable_view
        +tags: [law, fire, registry]
        +group: audit
        +meta: {is_wholesum: true}

      downloads:
        +materialized: ephemeral
        +tags: [law]
        +group: law
        +meta: {is_wholesum: true}

      normattiva:
        +materialized: ephemeral
        +tags: [law]
        +group: law
        +meta: {is_wholesum: true}

      fire:
        +tags: [fire]
        +materialized: ephemeral
        +group: fire
        +meta: {is_wholesum: true}

    intermediate:
      +schema: intermediate
      +docs: {node_color: "#3b78c3"}
      law:
        +tags: [law]
        +materialized: stable_table
        +refresh_strategy: truncate
        +pre-hook: "{{ set_law_planner_options() }}"
        +post-hook: "{{ analyze_relation(this) }}"
        +group: law
        +meta: {is_wholesum: true}
        audit:
          +schema: audit
          +refresh_strategy: sync_rows
          +post-hook: "{{ record_table_checksum(ref('int_law__checksums')) }}"
          +contract: {enforced: true}
          +docs: {node_color: "#8a5cc2"}
          law_violations:
            +docs: {node_color: "#c9372c"}

      fire:
        +tags: [fire]
        +materialized: ephemeral
        +refresh_strategy: truncate
        +group: fire
        +meta: {is_wholesum: true}
        int_fire__violations:
          +docs: {node_color: "#c9372c"}

    marts:
      +contract: {enforced: true}
      +on_schema_change: append_new_columns
      +docs: {node_color: "#b9770e"}
      audit:
        +schema: audit
        +materialized: stable_view
        +tags: [registry]
        +group: audit
        +meta: {is_wholesum: true}
        reconciliation: {+tags: [law, fire]}
        validations: {+tags: [law, fire]}
        violations: {+tags: [law, fire]}
        +docs: {node_color: "#8a5cc2"}
      registry:
        +schema: app
        +materialized: stable_view
        +tags: [registry]
        +group: registry
        +meta: {is_wholesum: true}

      law:
        +schema: law
        +materialized: stable_table
        +refresh_strategy: sync_rows
        +pre-hook: ["{{ gate(ref('law_violations')) }}", "{{ set_law_planner_options() }}"]
        +post-hook: ["{{ record_table_checksum(ref('int_law__checksums')) }}", "{{ analyze_relation(this) }}"]
        +tags: [law]
        +group: law
        +meta: {is_wholesum: true}

      fire:
        +tags: [fire]
        +materialized: stable_table
        +group: fire
        +meta: {is_wholesum: true}
        audit:
          +schema: audit
          +docs: {node_color: "#8a5cc2"}
        published:
          +schema: fire_data
          +pre-hook: "{{ gate(ref('int_fire__violations')) }}"

seeds:
  wholesum:
    +schema: staging
    +docs: {node_color: "#6b7c8f"}
    fire:
      +full_refresh: false
      +pre-hook: "{{ add_seed_columns() }}"
      +tags: [fire]
