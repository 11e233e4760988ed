version: 2

exposures:
  - name: audit_report
    label: Audit report
    type: dashboard
    maturity: high
    owner: &owner {name: Warehouse maintainers}
    description: >
      `wholesum report` writes one HTML file that says whether the warehouse is healthy, with charts of coverage, totals,
      series and versions. It reads two fire models upstream of the gate, so that it can show why the gate is blocked.
    depends_on:
      - ref('reconciliation')
      - ref('violations')
      - ref('validations')
      - ref('fire_coverage')
      - ref('fire_reconciliation')
      - ref('int_fire__balances')
      - ref('int_fire__bucket_mappings')
      - ref('fact_yearly')
      - ref('fact_daily')
      - ref('published_years')
      - ref('fire_categories')
      - ref('fire_dimensions')
      - ref('fire_measures')
      - ref('fire_filters')
      - ref('ig_act')
      - ref('ig_act_build')
      - ref('ig_version_state')
      - ref('ig_missing_interval')
      - ref('law_members')

  - name: http_api
    label: HTTP API
    type: application
    maturity: high
    owner: *owner
    description: "`wholesum serve` answers with fire runs, coverage and figures, and with an act as it stood on a date."
    depends_on:
      - ref('ingest_runs')
      - ref('fire_coverage')
      - ref('fact_yearly')
      - ref('fact_daily')
      - ref('published_years')
      - ref('ig_act')
      - ref('ig_act_build')
      - ref('ig_node_interval')
      - ref('ig_content_blob')
      - ref('ig_metadata_delta')
      - ref('ig_missing_interval')

  - name: sql_functions
    label: SQL functions
    type: analysis
    maturity: high
    owner: *owner
    description: >
      `fire_data.get_fire_data` gives the figures of one source, dimension and measure, and never adds a total to its
      parts. `fire_data.probe_slice_coverage` says which years are loaded, short or missing. `law.text_at` and
      `law.article_at` give an act, or one article, as it stood on a day.
    depends_on:
      - ref('fact_yearly')
      - ref('fact_daily')
      - ref('published_years')
      - ref('fire_categories')
      - ref('fire_dimensions')
      - ref('fire_measures')
      - ref('fire_filters')
      - ref('fire_coverage')
      - ref('ig_act')
      - ref('ig_act_build')
      - ref('ig_node_interval')
      - ref('ig_content_blob')
      - ref('ig_missing_interval')
