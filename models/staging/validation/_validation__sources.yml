version: 2

sources:
  - name: validation
    schema: raw_validation
    loader: wholesum
    description: What `wholesum validate` found.
    tables:
      - name: results
        description: One row for each figure checked in a validation. Those of a removed dataset are deleted with it.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: subject_id, data_type: text, description: "law, fire.<source>, or the run that first loaded a dataset."}
          - {name: subject, data_type: text, description: The subject's display name.}
          - {name: check_name, data_type: text, description: The kind of check.}
          - {name: item, data_type: text, description: "What the figure is of, such as a column or a series and year."}
          - {name: observed, data_type: double precision, description: The figure.}
          - {name: min_value, data_type: double precision, description: "Its lower bound, if it has one."}
          - {name: max_value, data_type: double precision, description: "Its upper bound, if it has one."}
          - {name: is_passed, data_type: boolean, description: The result from Great Expectations.}
          - {name: accepted_by, data_type: text, description: Who made this data the baseline although it failed.}
          - {name: accepted_reason, data_type: text, description: Why they did.}
