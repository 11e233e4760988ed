version: 2

models:
  - name: reconciliation
    access: public
    description: >
      The reconciliations of all domains: one row for each act, fire slice or dataset, and unit counted.
      Expected = landed + explained + unexplained. It is current even when a gate is blocked.
    columns:
      - {name: reconciliation_id, data_type: text, description: "Domain, subject and unit in one key.", tests: [unique]}
      - {name: domain, data_type: text, description: "law, fire, json or files."}
      - {name: subject_id, data_type: text, description: "The id of the act, slice or dataset."}
      - {name: subject, data_type: text, description: The subject's display name.}
      - {name: unit, data_type: text, description: "What was counted, such as characters, incidents or rows."}
      - {name: expected, data_type: "decimal(24, 4)", description: What the source holds or states; null if unknown.}
      - {name: landed, data_type: "decimal(24, 4)", description: What reached the tables.}
      - {name: explained, data_type: "decimal(24, 4)", description: The part of the difference with a known cause.}
      - {name: unexplained, data_type: "decimal(24, 4)", description: The rest of the difference.}
      - name: status
        data_type: text
        description: >
          reconciled (nothing is lost), waived (a person accepted the difference), unverifiable (the source states
          no total), incomplete (a known part is not published) or mismatch (an unexplained difference).
        tests:
          - accepted_values: {values: [reconciled, waived, unverifiable, incomplete, mismatch]}
      - {name: detail, data_type: text, description: "The causes of the difference, in words."}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - {name: checked_at, data_type: timestamptz, description: When it was last computed.}

  - name: violations
    access: public
    description: One row for each broken invariant. A domain's marts are not refreshed while it has an error here.
    tests: [{unique_key: {columns: [domain, rule, subject_id, message]}}]
    columns:
      - {name: domain, data_type: text, description: law or fire.}
      - {name: rule, data_type: text, description: The invariant that is broken.}
      - {name: subject_id, data_type: text, description: "The act, slice or catalog row that breaks it."}
      - {name: severity, data_type: text, description: error blocks the gate; warning does not.}
      - {name: message, data_type: text, description: "What is wrong, and where."}
      - {name: hint, data_type: text, description: What to do.}
