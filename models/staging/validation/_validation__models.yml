version: 2

models:
  - name: stg_validation__results
    description: One row for each figure checked in a validation.
    columns:
      - {name: validation_id, description: "Run, subject, check and item in one key.", tests: [unique]}
