version: 2

models:
  - name: validations
    access: public
    description: >
      One row for each figure that `wholesum validate` checked with Great Expectations. A validation that finds the
      same as the one before adds no rows.
    columns:
      - {name: validation_id, data_type: text, description: "Run, subject, check and item in one key.", tests: [unique]}
      - {name: subject_id, data_type: text, description: "law, fire.<source>, or the run that first loaded a dataset."}
      - {name: subject, data_type: text, description: "law, fire.<source>, or a dataset's schema and table."}
      - name: check_name
        data_type: text
        description: "volume, distribution, unanswered share, null rate, range or type."
      - {name: item, data_type: text, description: "What the figure is of, such as a column or a series and year."}
      - {name: observed, data_type: double precision, description: The figure.}
      - {name: min_value, data_type: double precision, description: "Its lower bound, if it has one."}
      - {name: max_value, data_type: double precision, description: "Its upper bound, if it has one."}
      - {name: status, data_type: text, description: passed or failed.}
      - {name: accepted_by, data_type: text, description: Who made this data the baseline although it failed.}
      - {name: accepted_reason, data_type: text, description: Why they did.}
      - {name: is_latest, data_type: boolean, description: Whether it is of the subject's newest validation.}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - {name: checked_at, data_type: timestamptz, description: When it was checked.}
