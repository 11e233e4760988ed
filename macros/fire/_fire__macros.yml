version: 2

macros:
  - name: trim_cell
    description: A text without the spaces, breaking or not, at its ends.
  - name: parse_text_cell
    description: A catalog cell as text, without the apostrophe that keeps it from being a formula. Null if empty.
  - name: normalize_key
    description: A label in the form in which it is matched, which is trimmed and in lower case.
  - name: parse_code_cell
    description: A catalog cell as a lower-case code. Null if empty.
  - name: parse_list_cell
    description: A catalog cell as a list of codes, separated by commas.
  - name: parse_boolean_cell
    description: A catalog cell as a boolean.
  - name: parse_number_cell
    description: A catalog cell as a number, with a decimal comma or point.
  - name: pad_code
    description: A code with the leading zeros that a spreadsheet may have dropped.
  - name: format_figure
    description: A number as text for a message, without trailing zeros.
  - name: contains_item
    description: Whether a comma-separated list holds an item.
  - name: get_fire_axes
    description: The names of the axes on which a slice is filtered.
  - name: list_filter_columns
    description: The filter id column of each axis, for a select list or a grouping.
  - name: select_filter_uses
    description: Selects the distinct uses, in a fact table, of the filters that meet a condition.
  - name: select_filter_violations
    description: One row for each filter that breaks an axis invariant, for the gate and for PostgreSQL's trigger.
  - name: load_agate_table
    description: >
      Reads a fire catalog as a spreadsheet saves it, with every cell as text. Other seeds are read as usual.
  - name: load_csv_rows
    description: Inserts a fire catalog's rows without a parameter for each cell. Other seeds are loaded as usual.
  - name: select_used_filters
    description: A query for the filters that a relation uses on each axis.
  - {name: default__normalize_to_nfc, description: A text in Unicode normal form C.}
  - {name: duckdb__normalize_to_nfc, description: A text in Unicode normal form C on DuckDB.}
  - name: test_sum_matches_total
    description: >
      The facts of each slice add up to the publisher's `api_total`, less the raw buckets of superseded years and
      unmapped keys. A waived difference, rounding, and the excess of a question with several answers pass. Facts of
      a slice that `published_years` does not list fail.
    arguments:
      - {name: grain, type: string, description: year or day.}
  - name: test_composite_relationships
    description: Each combination of `columns` is a row of the table `to`.
    arguments:
      - {name: columns, type: list, description: Columns that have the same names in both tables.}
      - {name: to, type: relation, description: The parent table.}
  - name: test_filters_exist
    description: The filter on each axis of a fact is a row of `fire_data.filters`.
  - name: test_filters_match_axis
    description: Each filter column holds filters of its own axis, so no industry filter is used as a region.
  - name: test_filters_match_source
    description: Each filter of a fact belongs to the source of that fact.
  - name: test_filters_apply_to_dimension
    description: A filter with `applicable_dim_codes` is used with those dimensions only.
  - name: test_passes_gate_rule
    description: "`audit.fire_violations` has no error of one rule. docs/fire-catalogs.md gives each cause and fix."
    arguments:
      - {name: rule, type: string, description: A value of the column `rule`.}
  - name: test_passes_seed_rule
    description: >
      No line of the seed breaks one rule: values are present and readable, keys are unique, or the source or
      dimension that the line names exists. Cells are compared after trimming, case folding and zero padding.
    arguments:
      - {name: rule, type: string, description: A value of `int_fire__catalog_violations.rule`.}
