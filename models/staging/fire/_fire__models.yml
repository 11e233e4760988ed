version: 2

models:
  - name: stg_fire__sources
    description: "One row for each row of the sources seed, trimmed and typed. The seed's tests check its natural key."
    tests:
      - unique_key: {name: stg_fire__sources_key, columns: [line_number]}

  - name: stg_fire__dimensions
    description: >
      One row for each row of the dimensions seed, trimmed and typed. The seed's tests check its natural key.
    tests:
      - unique_key: {name: stg_fire__dimensions_key, columns: [line_number]}

  - name: stg_fire__categories
    description: >
      One row for each row of the categories seed, trimmed and typed. The seed's tests check its natural key.
    tests:
      - unique_key: {name: stg_fire__categories_key, columns: [line_number]}

  - name: stg_fire__measures
    description: >
      One row for each row of the measures seed, trimmed and typed. The seed's tests check its natural key.
    tests:
      - unique_key: {name: stg_fire__measures_key, columns: [line_number]}

  - name: stg_fire__filters
    description: "One row for each row of the filters seed, trimmed and typed. The seed's tests check its natural key."
    tests:
      - unique_key: {name: stg_fire__filters_key, columns: [line_number]}

  - name: stg_fire__waivers
    description: "One row for each row of the waivers seed, trimmed and typed. The seed's tests check its natural key."
    tests:
      - unique_key: {name: stg_fire__waivers_key, columns: [line_number]}

  - name: stg_fire__slices
    description: "One row for each landed slice, with the id of the series of figures that it competes for."
    tests:
      - unique_key:
          name: stg_fire__slices_key
          columns: [slice_id]
          runs_after: ref('fire_coverage')

  - name: stg_fire__buckets
    description: "One row for each slice, native key and period, as an exact decimal."
    tests:
      - unique_key:
          name: stg_fire__buckets_key
          columns: [slice_id, native_key, year]
          # Daily buckets are too many to group twice: the key test of fact_daily and the rule buckets_lost cover them.
          config: {where: day is null}
          runs_after: ref('fire_coverage')

  - name: stg_fire__undos
    description: One row for each undo.
    tests:
      - unique_key:
          name: stg_fire__undos_key
          columns: [run_id]
          runs_after: ref('fire_coverage')
