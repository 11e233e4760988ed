version: 2

models:
  - name: fire_sources
    access: public
    description: One row for each publisher.
    config: {alias: sources}
    columns:
      - name: source_id
        data_type: text
        description: "bris, brask or ssb."
        constraints: [{type: not_null}]
        tests: [unique]
      - {name: label, data_type: text, description: What readers see., constraints: [{type: not_null}]}
      - {name: publisher, data_type: text, description: Whom to credit.}
      - name: supports_subyear
        data_type: boolean
        description: Whether it can give figures for less than a year.
        constraints: [{type: not_null}]

  - name: fire_dimensions
    access: public
    description: One row for each way in which a source splits its total.
    config: {alias: dimensions}
    tests:
      - unique_key: {columns: [source_id, dim_code]}
    columns:
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: dim_code, data_type: text, description: The dimension., constraints: [{type: not_null}]}
      - {name: label, data_type: text, description: What readers see., constraints: [{type: not_null}]}
      - {name: native_id, data_type: text, description: The BRIS question id or the SSB variable.}
      - {name: native_table, data_type: text, description: The SSB table.}
      - name: is_additive
        data_type: boolean
        description: Whether the buckets add up to the total.
        constraints: [{type: not_null}]
      - name: supports_subyear
        data_type: boolean
        description: Whether it is available by day.
        constraints: [{type: not_null}]

  - name: fire_categories
    access: public
    description: One row for each category of a dimension.
    config: {alias: categories}
    tests:
      - unique_key: {columns: [source_id, dim_code, cat_code]}
    columns:
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: dim_code, data_type: text, description: The dimension., constraints: [{type: not_null}]}
      - {name: cat_code, data_type: text, description: The category., constraints: [{type: not_null}]}
      - {name: label, data_type: text, description: What readers see., constraints: [{type: not_null}]}
      - name: native_keys
        data_type: text
        description: "Its spellings in responses, separated by a vertical bar."
        constraints: [{type: not_null}]
      - {name: native_id, data_type: text, description: "The publisher's id of the answer, where it is known."}

  - name: fire_measures
    access: public
    description: One row for each thing that a source counts.
    config: {alias: measures}
    tests:
      - unique_key: {columns: [source_id, measure_code]}
    columns:
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: measure_code, data_type: text, description: The measure., constraints: [{type: not_null}]}
      - {name: label, data_type: text, description: What readers see., constraints: [{type: not_null}]}
      - {name: unit, data_type: text, description: The unit of its values., constraints: [{type: not_null}]}
      - name: additive_over
        data_type: text
        description: "Those of category, filter and time over which it may be added, separated by commas."
      - {name: native_id, data_type: text, description: The publisher's code.}
      - {name: native_table, data_type: text, description: The SSB table.}

  - name: fire_filters
    access: public
    description: One row for each way to restrict a request.
    config: {alias: filters}
    columns:
      - {name: id, data_type: text, description: The filter., constraints: [{type: not_null}], tests: [unique]}
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - name: axis
        data_type: text
        description: "mission_type, region, industry or population."
        constraints: [{type: not_null}]
      - {name: label, data_type: text, description: What readers see., constraints: [{type: not_null}]}
      - {name: native_key, data_type: text, description: "The id in requests, where it is known."}
      - {name: is_all, data_type: boolean, description: Whether it restricts nothing., constraints: [{type: not_null}]}
      - {name: level, data_type: text, description: "For a region: country, county or municipality."}
      - name: applicable_dim_codes
        data_type: text
        description: "The dimensions that it may be used with, separated by commas. Null means all."

  - name: fact_yearly
    access: public
    description: "One row for each source, dimension, category, measure, filter on each axis, and year."
    tests:
      - unique_key:
          name: fact_yearly_key
          columns:
            - source_id
            - dim_code
            - cat_code
            - measure_code
            - mission_type_filter_id
            - region_filter_id
            - industry_filter_id
            - population_filter_id
            - year
      - sum_matches_total: {name: fact_yearly_sum_matches_total, grain: year}
      - composite_relationships:
          name: fact_yearly_source_exists
          columns: [source_id]
          to: ref('fire_sources')
      - composite_relationships:
          name: fact_yearly_dimension_exists
          columns: [source_id, dim_code]
          to: ref('fire_dimensions')
      - composite_relationships:
          name: fact_yearly_category_exists
          columns: [source_id, dim_code, cat_code]
          to: ref('fire_categories')
      - composite_relationships:
          name: fact_yearly_measure_exists
          columns: [source_id, measure_code]
          to: ref('fire_measures')
      - filters_exist: {name: fact_yearly_filters_exist}
      - filters_match_axis: {name: fact_yearly_filters_match_axis}
      - filters_match_source: {name: fact_yearly_filters_match_source}
      - filters_apply_to_dimension: {name: fact_yearly_filters_apply_to_dimension}
    columns:
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: dim_code, data_type: text, description: The dimension., constraints: [{type: not_null}]}
      - {name: cat_code, data_type: text, description: The category., constraints: [{type: not_null}]}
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
      - {name: year, data_type: integer, description: The calendar year., constraints: [{type: not_null}]}
      - {name: value, data_type: "decimal(18, 4)", description: "The figure. Null if it is withheld, never zero."}
      - {name: value_status, data_type: text, description: "confidential, unavailable, provisional or null."}
      - name: is_partial
        data_type: boolean
        description: Whether the period may still have been running when the response was obtained.
        constraints: [{type: not_null}]
      - name: slice_id
        data_type: text
        description: The slice that the row comes from.
        constraints: [{type: not_null}]
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}", constraints: [{type: not_null}]}

  - name: fact_daily
    access: public
    description: >
      One row for each source, dimension, category, measure, filter on each axis, and day. A day with no row in a year
      that published_years lists had no cases.
    tests:
      # published_years has one slice for each series and year, so this proves the key at half the cost.
      - unique_key: {name: fact_daily_key, columns: [slice_id, cat_code, day]}
      - sum_matches_total: {name: fact_daily_sum_matches_total, grain: day}
      - composite_relationships:
          name: fact_daily_source_exists
          columns: [source_id]
          to: ref('fire_sources')
      - composite_relationships:
          name: fact_daily_dimension_exists
          columns: [source_id, dim_code]
          to: ref('fire_dimensions')
      - composite_relationships:
          name: fact_daily_category_exists
          columns: [source_id, dim_code, cat_code]
          to: ref('fire_categories')
      - composite_relationships:
          name: fact_daily_measure_exists
          columns: [source_id, measure_code]
          to: ref('fire_measures')
      - filters_exist: {name: fact_daily_filters_exist}
      - filters_match_axis: {name: fact_daily_filters_match_axis}
      - filters_match_source: {name: fact_daily_filters_match_source}
      - filters_apply_to_dimension: {name: fact_daily_filters_apply_to_dimension}
    columns:
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: dim_code, data_type: text, description: The dimension., constraints: [{type: not_null}]}
      - {name: cat_code, data_type: text, description: The category., constraints: [{type: not_null}]}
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
      - name: day
        data_type: date
        description: "The day, in the time zone that published_years states."
        constraints: [{type: not_null}]
      - {name: value, data_type: "decimal(18, 4)", description: "The figure. Null if it is withheld, never zero."}
      - {name: value_status, data_type: text, description: "confidential, unavailable, provisional or null."}
      - name: is_partial
        data_type: boolean
        description: Whether the period may still have been running when the response was obtained.
        constraints: [{type: not_null}]
      - name: slice_id
        data_type: text
        description: The slice that the row comes from.
        constraints: [{type: not_null}]
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}", constraints: [{type: not_null}]}

  - name: published_years
    access: public
    description: >
      One row for each year of a series that the facts cover, even with no case in it. It tells a zero from a year
      that was never fetched.
    tests:
      - unique_key: {columns: [series_id, year]}
    columns:
      - name: series_id
        data_type: text
        description: "Source, dimension, measure, filters and grain in one key."
        constraints: [{type: not_null}]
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
      - name: complete_before
        data_type: date
        description: Periods that reach this day are partial.
        constraints: [{type: not_null}]
      - {name: time_zone, data_type: text, description: The zone in which days were counted.}
      - name: slice_id
        data_type: text
        description: The slice that the row comes from.
        constraints: [{type: not_null}]

  - name: ingest_runs
    access: public
    description: One row for each import or ingest.
    columns:
      - name: run_id
        data_type: text
        description: "{{ doc('run_id') }}"
        constraints: [{type: not_null}]
        tests: [unique]
      - {name: source_id, data_type: text, description: The source., constraints: [{type: not_null}]}
      - {name: kind, data_type: text, description: import or ingest., constraints: [{type: not_null}]}
      - name: status
        data_type: text
        description: "running, completed, failed or undone."
        constraints: [{type: not_null}]
      - name: started_at
        data_type: timestamptz
        description: When it started to land.
        constraints: [{type: not_null}]
      - {name: finished_at, data_type: timestamptz, description: When it ended.}
      - {name: progress, data_type: "decimal(5, 4)", description: The share of its planned requests that were answered.}
      - {name: slice_count, data_type: bigint, description: Slices landed., constraints: [{type: not_null}]}
      - {name: bucket_count, data_type: bigint, description: Buckets landed., constraints: [{type: not_null}]}
      - name: api_total
        data_type: "decimal(24, 4)"
        description: "The sum of its slices' stated totals, rates left out."
      - {name: published, data_type: "decimal(24, 4)", description: The part that is in the facts.}
      - {name: superseded, data_type: "decimal(24, 4)", description: The part that newer slices have replaced.}
      - {name: unmapped, data_type: "decimal(24, 4)", description: The part that the catalogs cannot map.}
      - {name: unexplained, data_type: "decimal(24, 4)", description: The rest.}
      - name: per_slice_metrics
        data_type: text
        description: A JSON array with these figures and a status for each slice.
        constraints: [{type: not_null}]
      - {name: error_message, data_type: text, description: Why it failed.}

  - name: ledger_events
    access: public
    description: >
      One row for each year of a slice that a run replaced, which an undo of that run brings back, and one for each
      undo.
    columns:
      - name: event_id
        data_type: text
        description: Derives from the run and what it acted on.
        constraints: [{type: not_null}]
        tests: [unique]
      - {name: event, data_type: text, description: "replaced, undone or restored.", constraints: [{type: not_null}]}
      - {name: run_id, data_type: text, description: The run that acted., constraints: [{type: not_null}]}
      - {name: occurred_at, data_type: timestamptz, description: When it did., constraints: [{type: not_null}]}
      - name: target_run_id
        data_type: text
        description: The run whose figures it acted on.
        constraints: [{type: not_null}]
      - {name: slice_id, data_type: text, description: The replacing slice.}
      - {name: replaced_slice_id, data_type: text, description: The replaced slice.}
      - {name: year, data_type: integer, description: The replaced year.}
      - {name: old_value, data_type: "decimal(24, 4)", description: The sum of that year before.}
      - {name: new_value, data_type: "decimal(24, 4)", description: The sum of that year after.}
