version: 2

sources:
  - name: fire
    schema: raw_fire
    loader: wholesum
    description: Responses of BRIS, BRASK and SSB, in the publishers' own keys. Rows are only ever added.
    tables:
      - name: slices
        loaded_at_field: obtained_at
        freshness: {warn_after: {count: 35, period: day}}
        description: >
          One row for each landed response to one request: a dimension, a measure, filters and whole years.
        columns:
          - {name: slice_id, data_type: text, description: Derives from the run and the slice's index in it.}
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: source_id, data_type: text, description: "bris, brask or ssb."}
          - {name: dimension_key, data_type: text, description: "The BRIS question id, or else our dim_code."}
          - name: measure_key
            data_type: text
            description: "The publisher's code of the measure, or else our measure_code."
          - {name: grain, data_type: text, description: year or day.}
          - {name: mission_type_key, data_type: text, description: The mission type requested; null for all.}
          - {name: region_key, data_type: text, description: The region requested; null for all.}
          - {name: industry_key, data_type: text, description: The industry requested; null for all.}
          - name: population_key
            data_type: text
            description: How the request departs from the standard flags; null if it does not.
          - {name: from_year, data_type: integer, description: The first year requested; null if the start was open.}
          - {name: to_year, data_type: integer, description: The last year requested.}
          - {name: first_bucket_year, data_type: integer, description: The first year that has a bucket.}
          - {name: complete_before, data_type: date, description: Periods that reach this day were still running.}
          - {name: time_zone, data_type: text, description: The zone in which days were counted.}
          - name: api_total
            data_type: double precision
            description: The total that the publisher states; null if none.
          - {name: bucket_count, data_type: bigint, description: How many buckets the response contained.}
          - name: upstream_updated_at
            data_type: timestamptz
            description: "The publisher's own update time, if it gives one."
          - {name: obtained_at, data_type: timestamptz, description: When the response was fetched or imported.}
          - {name: reply_sha256, data_type: text, description: The archived response that states the total.}

      - name: buckets
        description: "One row for each slice, native key and period."
        columns:
          - {name: slice_id, data_type: text, description: The slice.}
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: native_key, data_type: text, description: The bucket's key as sent.}
          - {name: year, data_type: integer, description: The calendar year.}
          - {name: day, data_type: date, description: The day; null in a yearly slice.}
          - {name: value, data_type: double precision, description: The figure; null if it is withheld.}
          - name: value_status
            data_type: text
            description: "confidential, unavailable, provisional, not_applicable or null."

      - name: undos
        description: One row for each time that a run was undone or restored.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: target_run_id, data_type: text, description: The import or ingest that it acts on.}
          - {name: is_undone, data_type: boolean, description: False when an undo was itself undone.}
