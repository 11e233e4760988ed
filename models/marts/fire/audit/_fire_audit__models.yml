version: 2

models:
  - name: fire_reconciliation
    access: public
    description: One row for each slice that is not undone. It is current even when the gate is blocked.
    columns:
      - name: reconciliation_id
        data_type: text
        description: Domain and slice in one key.
        constraints: [{type: not_null}]
        tests: [unique]
      - {name: domain, data_type: text, description: Always fire., constraints: [{type: not_null}]}
      - {name: subject_id, data_type: text, description: The slice., constraints: [{type: not_null}]}
      - {name: subject, data_type: text, description: The slice in words., constraints: [{type: not_null}]}
      - {name: unit, data_type: text, description: The unit of its measure.}
      - {name: expected, data_type: "decimal(24, 4)", description: The total that the publisher states.}
      - name: landed
        data_type: "decimal(24, 4)"
        description: "The part that the facts hold, or will once the gate passes."
      - name: explained
        data_type: "decimal(24, 4)"
        description: "The part that is superseded, unmapped, waived or within a stated bound."
      - {name: unexplained, data_type: "decimal(24, 4)", description: The rest.}
      - name: status
        data_type: text
        description: "reconciled, waived, unverifiable, incomplete or mismatch."
        constraints: [{type: not_null}]
      - {name: detail, data_type: text, description: "The causes of the difference, in words."}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}", constraints: [{type: not_null}]}
      - name: checked_at
        data_type: timestamptz
        description: When it was computed.
        constraints: [{type: not_null}]

  - name: fire_violations
    access: public
    description: "One row for each broken invariant, as of the last build."
    tests:
      - unique_key:
          name: fire_violations_key
          columns: [rule, subject_id, message]
          runs_after: ref('fire_coverage')
      - passes_gate_rule: {name: fire_gate_total_mismatch, rule: total_mismatch}
      - passes_gate_rule: {name: fire_gate_buckets_lost, rule: buckets_lost}
      - passes_gate_rule: {name: fire_gate_unmapped_bucket, rule: unmapped_bucket}
      - passes_gate_rule: {name: fire_gate_unmapped_slice, rule: unmapped_slice}
      - passes_gate_rule: {name: fire_gate_categories_dropped, rule: categories_dropped}
      - passes_gate_rule: {name: fire_gate_rates_added, rule: rates_added}
      - passes_gate_rule: {name: fire_gate_subyear_unsupported, rule: subyear_unsupported}
      - passes_gate_rule: {name: fire_gate_filter_unknown, rule: filter_unknown}
      - passes_gate_rule: {name: fire_gate_filter_of_other_source, rule: filter_of_other_source}
      - passes_gate_rule: {name: fire_gate_filter_on_wrong_axis, rule: filter_on_wrong_axis}
      - passes_gate_rule: {name: fire_gate_filter_not_applicable, rule: filter_not_applicable}
      - passes_gate_rule: {name: fire_gate_candidates_stale, rule: candidates_stale}
      - passes_gate_rule: {name: fire_gate_posture_unknown, rule: posture_unknown}
    columns:
      - {name: domain, data_type: text, description: Always fire., constraints: [{type: not_null}]}
      - {name: rule, data_type: text, description: The invariant., constraints: [{type: not_null}]}
      - name: subject_id
        data_type: text
        description: "The slice, bucket or seed row that breaks it."
        constraints: [{type: not_null}]
      - name: severity
        data_type: text
        description: error blocks the gate; warning does not.
        constraints: [{type: not_null}]
      - {name: message, data_type: text, description: "What is wrong, and where.", constraints: [{type: not_null}]}
      - {name: hint, data_type: text, description: What to do., constraints: [{type: not_null}]}

  - name: fire_coverage
    access: public
    description: >
      One row for each year of each series that is planned or loaded. It is current even when the gate is blocked.
    tests:
      - unique_key:
          name: fire_coverage_key
          columns:
            - source_id
            - dim_code
            - measure_code
            - mission_type_filter_id
            - region_filter_id
            - industry_filter_id
            - population_filter_id
            - grain
            - year
          # A seed that repeats a code repeats rows here.
          tags: [gate]
    columns:
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: dim_code, data_type: text, description: The dimension., constraints: [{type: not_null}]}
      - {name: measure_code, data_type: text, description: The measure., constraints: [{type: not_null}]}
      - name: mission_type_filter_id
        data_type: text
        description: The filter on the mission_type axis.
        constraints: [{type: not_null}]
      - name: region_filter_id
        data_type: text
        description: The filter on the region axis.
        constraints: [{type: not_null}]
      - name: industry_filter_id
        data_type: text
        description: The filter on the industry axis.
        constraints: [{type: not_null}]
      - name: population_filter_id
        data_type: text
        description: The filter on the population axis.
        constraints: [{type: not_null}]
      - {name: grain, data_type: text, description: year or day., constraints: [{type: not_null}]}
      - {name: year, data_type: integer, description: The calendar year., constraints: [{type: not_null}]}
      - name: status
        data_type: text
        description: "missing, short, over, unverifiable, waived or reconciled."
        constraints: [{type: not_null}]
      - {name: slice_id, data_type: text, description: The slice that covers the year.}
      - {name: api_total, data_type: "decimal(24, 4)", description: The total of that whole slice.}
      - {name: shortfall, data_type: "decimal(24, 4)", description: The part of it that is unmapped or unexplained.}
