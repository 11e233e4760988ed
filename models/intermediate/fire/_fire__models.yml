version: 2

models:
  - name: int_fire__category_keys
    description: "One row for each spelling of a category, with each source's bucket of unanswered cases added."
    tests:
      - unique_key:
          name: int_fire__category_keys_key
          columns: [source_id, dim_code, match_key]
          runs_after: ref('fire_coverage')
          tags: [gate]

  - name: int_fire__undone_runs
    description: One row for each run whose latest undo is in effect.
    tests:
      - unique_key: {name: int_fire__undone_runs_key, columns: [run_id]}

  - name: int_fire__slices
    description: >
      One row for each slice that is not undone, with its catalog codes. A code is null where the catalog has no row.
    columns:
      - {name: slice_id, description: The slice., tests: [unique]}

  - name: int_fire__slice_years
    description: >
      One row for each slice and year that it covers, with the slice that replaced it there. The newest wins even
      where it has no bucket, because BRIS leaves zeros out.
    tests:
      - unique_key: {columns: [slice_id, year]}

  - name: int_fire__bucket_mappings
    description: >
      One row for each slice, native key and year: its sum, its category, and whether it is published, superseded or
      unmapped. The facts are these rows, so what is checked is what is published.
    tests:
      - unique_key: {columns: [slice_id, native_key, year]}

  - name: int_fire__balances
    description: "One row for each slice: api_total = published + superseded + unmapped + unexplained."
    columns:
      - {name: slice_id, description: The slice., tests: [unique]}

  - name: int_fire__catalog_violations
    description: One row for each line of a seed that breaks a rule.
    tests:
      - unique_key:
          name: int_fire__catalog_violations_key
          columns: [subject_id]
          runs_after: ref('fire_coverage')

  - name: int_fire__slice_violations
    description: One row for each violation in a current slice.
    tests:
      - unique_key:
          name: int_fire__slice_violations_key
          columns: [rule, subject_id, message]
          runs_after: ref('fire_coverage')

  - name: int_fire__violations
    description: >
      One row for each broken invariant. The gate reads this view, which cannot be older than the candidates.
    tests:
      - unique_key:
          name: int_fire__violations_key
          columns: [rule, subject_id, message]
          runs_after: ref('fire_coverage')
