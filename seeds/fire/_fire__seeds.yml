version: 2

seeds:
  - name: sources
    config: {alias: seed_fire__sources}
    description: One row for each publisher of fire statistics.
    tests:
      - passes_seed_rule: {name: seed_sources_values_are_valid, rule: catalog_value_invalid}
      - passes_seed_rule: {name: seed_sources_keys_are_unique, rule: catalog_key_repeated}
    columns:
      - {name: source_id, description: "bris, brask or ssb."}
      - {name: label, description: What the source holds.}
      - {name: publisher, description: Whom to credit.}
      - {name: supports_subyear, description: Whether it can give figures for less than a year.}
      - {name: first_year, description: The first year that coverage expects.}
      - {name: lag_years, description: How many years before the running one coverage stops expecting figures.}
      - name: missing_key
        description: "The key of the bucket of unanswered cases, which becomes a category of every dimension."
      - {name: missing_label, description: The label of that category.}
      - {name: line_number, description: "The row's line in the file, added on loading."}

  - name: dimensions
    config: {alias: seed_fire__dimensions}
    description: One row for each way in which a source splits its total. The BRIS questions are DSB's.
    tests:
      - passes_seed_rule: {name: seed_dimensions_values_are_valid, rule: catalog_value_invalid}
      - passes_seed_rule: {name: seed_dimensions_keys_are_unique, rule: catalog_key_repeated}
      - passes_seed_rule: {name: seed_dimensions_source_exists, rule: catalog_source_unknown}
    columns:
      - {name: source_id, description: The source.}
      - {name: dim_code, description: Our name for the dimension.}
      - {name: label, description: The publisher's wording.}
      - {name: native_id, description: The BRIS question id or the SSB variable. Empty where it is not known.}
      - name: is_additive
        description: Whether the buckets add up to the total. False for a question with several answers.
      - {name: supports_subyear, description: Whether it can be had by day.}
      - {name: is_planned, description: "Whether `fire ingest` fetches it by default, and coverage expects it."}
      - {name: native_table, description: The SSB table.}
      - {name: total_key, description: "The SSB code that holds the total, such as EAK."}
      - name: skipped_keys
        description: A regular expression for the SSB codes that are subtotals or belong to another level.
      - name: fixed_selection
        description: "The one value of each other variable of the SSB table, as in Region=0 Kjonn=0."
      - {name: key_width, description: The digits in a numeric code. It restores the zeros that a spreadsheet drops.}
      - {name: line_number, description: "The row's line in the file, added on loading."}

  - name: categories
    config: {alias: seed_fire__categories}
    description: >
      One row for each spelling of a category. Labels and codes are those of DSB, Finans Norge, Kartverket (CC BY 4.0)
      and, for former municipalities, Folkehelseinstituttet.
    tests:
      - passes_seed_rule: {name: seed_categories_values_are_valid, rule: catalog_value_invalid}
      - passes_seed_rule: {name: seed_categories_keys_are_unique, rule: catalog_key_repeated}
      - passes_seed_rule: {name: seed_categories_source_exists, rule: catalog_source_unknown}
      - passes_seed_rule: {name: seed_categories_dimension_exists, rule: catalog_dimension_unknown}
    columns:
      - {name: source_id, description: The source.}
      - {name: dim_code, description: The dimension.}
      - {name: cat_code, description: Our code. Rows that share one are spellings of one category.}
      - {name: label, description: What readers see. The first row of a code gives it.}
      - {name: native_key, description: The key in responses. Letter case and outer spaces do not count.}
      - {name: native_id, description: "The publisher's id of the answer, where it is known."}
      - {name: line_number, description: "The row's line in the file, added on loading."}

  - name: measures
    config: {alias: seed_fire__measures}
    description: One row for each thing that a source counts.
    tests:
      - passes_seed_rule: {name: seed_measures_values_are_valid, rule: catalog_value_invalid}
      - passes_seed_rule: {name: seed_measures_keys_are_unique, rule: catalog_key_repeated}
      - passes_seed_rule: {name: seed_measures_source_exists, rule: catalog_source_unknown}
    columns:
      - {name: source_id, description: The source.}
      - {name: measure_code, description: Our name for the measure.}
      - {name: label, description: What is counted.}
      - {name: unit, description: The unit of its values.}
      - name: additive_over
        description: "Those of category, filter and time over which it may be added. Empty for a rate."
      - {name: rounding, description: The step to which the publisher rounds each figure; 0 for exact counts.}
      - {name: is_planned, description: "Whether `fire ingest` fetches it by default, and coverage expects it."}
      - {name: native_table, description: The SSB table.}
      - {name: native_id, description: "The publisher's code, where it is known."}
      - {name: line_number, description: "The row's line in the file, added on loading."}

  - name: filters
    config: {alias: seed_fire__filters}
    description: >
      One row for each way to restrict a request. Mission types are DSB's, regions Kartverket's (CC BY 4.0).
    tests:
      - passes_seed_rule: {name: seed_filters_values_are_valid, rule: catalog_value_invalid}
      - passes_seed_rule: {name: seed_filters_keys_are_unique, rule: catalog_key_repeated}
      - passes_seed_rule: {name: seed_filters_source_exists, rule: catalog_source_unknown}
    columns:
      - {name: id, description: Our name for the filter.}
      - {name: source_id, description: The source.}
      - {name: axis, description: "mission_type, region, industry or population."}
      - {name: label, description: What readers see.}
      - name: native_key
        description: The id in requests. Empty where it is not known; BRIS cannot then be asked for it.
      - {name: is_all, description: True for the one filter of each source and axis that restricts nothing.}
      - {name: level, description: "For a region: country, county or municipality."}
      - name: applicable_dim_codes
        description: "The dimensions that it may be used with, separated by spaces. Empty means all."
      - {name: is_planned, description: "Whether `fire ingest` fetches it by default, and coverage expects it."}
      - {name: line_number, description: "The row's line in the file, added on loading."}

  - name: waivers
    config: {alias: seed_fire__waivers}
    description: One row for each difference from a stated total that a person has accepted.
    tests:
      - passes_seed_rule: {name: seed_waivers_values_are_valid, rule: catalog_value_invalid}
    columns:
      - {name: reply_sha256, description: The archived response that states the total.}
      - {name: amount, description: The total less the sum of the buckets. It must match exactly.}
      - {name: reason, description: Why the difference is acceptable.}
      - {name: line_number, description: "The row's line in the file, added on loading."}
