version: 2

models:
  - name: dataset_reconciliation
    access: public
    description: The reconciliations of files, layers and JSON. One row for each load and unit counted.
    columns:
      - {name: reconciliation_id, data_type: text, description: "Domain, dataset and unit.", tests: [unique]}
      - {name: domain, data_type: text, description: files or json.}
      - {name: subject_id, data_type: text, description: "The dataset; the first one, if a load read several inputs."}
      - {name: subject, data_type: text, description: The schema and table.}
      - {name: unit, data_type: text, description: "What was counted, such as rows."}
      - {name: expected, data_type: "decimal(24, 4)", description: What the input holds.}
      - {name: landed, data_type: "decimal(24, 4)", description: What reached the tables.}
      - {name: explained, data_type: "decimal(24, 4)", description: "What was skipped and reported, or withheld."}
      - {name: unexplained, data_type: "decimal(24, 4)", description: The rest of the difference.}
      - {name: status, data_type: text, description: "reconciled, unverifiable, incomplete (withheld by the export policy) or mismatch."}
      - {name: detail, data_type: text, description: "What was skipped, and where."}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - {name: checked_at, data_type: timestamptz, description: When it was loaded.}
