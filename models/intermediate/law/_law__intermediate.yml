version: 2

models:
  - name: int_law__members
    description: One row for each member of each ingested file, as the newest parser read it.
    tests: [unique_key: {columns: [member_id]}]
  - name: int_law__copies
    description: One row for each distinct copy of a version that is neither excluded nor unreadable, and its rank.
    tests: [unique_key: {columns: [document_id, version_date]}]
  - name: int_law__timeline
    description: One row for each version that counts, in the act's one format, with the days on which it applies.
    tests: [unique_key: {columns: [build_id, valid_from]}]
  - name: int_law__builds
    description: One row for each act, as it would be published now.
    tests: [unique_key: {columns: [act_id]}]
  - name: int_law__publications
    description: One row for each publication, with its act if any of its files could be read.
    tests: [unique_key: {columns: [source_ref_id]}]
  - name: int_law__step_versions
    description: The rows of the timeline for the builds of the current step.
    config: {materialized: ephemeral}
  - name: int_law__step_texts
    description: The wordings of the builds of the current step.
    config: {materialized: ephemeral}
  - name: int_law__segments
    description: One row for each node and series of versions through which nothing about it changes, with its interval.
    tests:
      # Two such rows are a violation, which the gate reports with the act's name.
      - unique_key: {columns: [build_id, node_id, first_seq], config: {severity: warn}}
  - name: int_law__intervals
    description: One row for each node and period with one wording and status, for the builds of the current step.
    config: {materialized: ephemeral}
  - name: int_law__wordings
    description: >
      The rows of ig_content_blob, with each payload in parts. DuckDB stores them so, because it takes many times as long
      to write and read a text of 4 kB or more.
    tests:
      - unique_key:
          columns: [build_id, content_version_id]
          config:
            enabled: "{{ (target.type == 'duckdb') | as_bool }}"
            where: build_id in (select build_id from intermediate.int_law__builds)
    columns:
      - {name: build_id, description: The act's build.}
      - {name: content_version_id, description: "{{ doc('law_content_version_id') }}"}
      - {name: node_type, description: "{{ doc('law_node_type') }}"}
      - {name: payload_parts, description: The parts of payload_json.}
  - name: int_law__checksums
    description: >
      One row for each `incremental_by_build` model and build, with the SQL and inputs that its rows came from and their
      checksums. Every other published table has one row, with an empty build_id.
    tests: [unique_key: {columns: [model_name, build_id], config: {severity: warn}}]
  - name: int_law__reconciliations
    description: One row for each build, with the counts in its files and those that its nodes and intervals reconstruct.
    tests: [unique_key: {columns: [build_id]}]
  - name: int_law__gaps
    description: One row for each period and reason for which a version of an act is, or may be, missing.
    tests: [unique_key: {columns: [interval_row_id]}]

  - name: law_members
    access: public
    description: One row for each member of each ingested file, and what became of it. This is the quarantine list.
    config: {unique_key: member_id}
    columns:
      - {name: member_id, data_type: text, description: Hash of the file and the member., tests: [unique]}
      - {name: file_sha256, data_type: text, description: The archived ZIP or loose file.}
      - {name: member_name, data_type: text, description: "The path in the ZIP, or a loose file's directory and name."}
      - {name: member_sha256, data_type: text, description: The member's own bytes.}
      - {name: urn_nir, data_type: text, description: "The act, if the member was read and is not excluded."}
      - name: outcome
        data_type: text
        description: >
          used, superseded (by a later copy or a higher number), other_series (the act is built from another format
          or publication), quarantined or excluded.
      - name: reason
        data_type: text
        description: >
          For quarantine: empty, html, cut_off, blanked, malformed, damaged, too_large, unknown_format, no_identity or
          text_lost.
      - {name: detail, data_type: text, description: The reason in words.}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}

  - name: law_violations
    access: public
    description: One row for each act and invariant that it breaks. See audit.violations.
    config: {refresh_strategy: replace_all}
    tests:
      - unique_key: {columns: [rule, subject_id]}
    columns:
      - {name: domain, data_type: text, description: Always law.}
      - {name: rule, data_type: text, description: The invariant that is broken.}
      - {name: subject_id, data_type: text, description: The act or member.}
      - {name: severity, data_type: text, description: error blocks publication; warning does not.}
      - {name: message, data_type: text, description: "What is wrong, and where."}
      - {name: hint, data_type: text, description: What to do.}

  - name: law_reconciliation
    access: public
    description: >
      Two rows for each act, characters and versions, and one for each quarantined file that is not yet replaced or excluded.
      See audit.reconciliation.
    config: {unique_key: reconciliation_id}
    columns:
      - {name: reconciliation_id, data_type: text, description: "Domain, subject and unit in one key.", tests: [unique]}
      - {name: domain, data_type: text, description: Always law.}
      - {name: subject_id, data_type: text, description: The act or member.}
      - {name: subject, data_type: text, description: Its URN or name.}
      - {name: unit, data_type: text, description: "characters (over all available versions), versions or files."}
      - {name: expected, data_type: "decimal(24, 4)", description: The count in the files.}
      - {name: landed, data_type: "decimal(24, 4)", description: The count that the nodes and intervals reconstruct.}
      - {name: explained, data_type: "decimal(24, 4)", description: "Editorial marks, or a quarantined file."}
      - {name: unexplained, data_type: "decimal(24, 4)", description: The rest of the difference.}
      - {name: status, data_type: text, description: "reconciled, incomplete or mismatch."}
      - {name: detail, data_type: text, description: "The causes of the difference, in words."}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - {name: checked_at, data_type: timestamptz, description: When the reconciliation was computed.}
