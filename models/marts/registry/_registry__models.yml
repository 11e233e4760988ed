version: 2

models:
  - name: data_sources
    access: public
    description: One row for each file, sheet, WFS layer or JSON input that is loaded, being loaded, or failed.
    columns:
      - {name: id, data_type: text, description: "The dataset's id, a UUID v4.", tests: [unique]}
      - {name: filename, data_type: text, description: The input's path inside the archive; empty if nothing was obtained.}
      - {name: original_filename, data_type: text, description: The name of the file or layer as it was given.}
      - {name: content_type, data_type: text, description: The input's media type.}
      - {name: size_bytes, data_type: bigint, description: The input's size.}
      - {name: file_hash, data_type: text, description: The input's SHA-256.}
      - {name: source_type, data_type: text, description: file or wfs.}
      - {name: source_url, data_type: text, description: "Where a layer came from, without credentials."}
      - {name: part, data_type: text, description: "The sheet, where one file gives several datasets."}
      - {name: schema_name, data_type: text, description: The schema that holds the data.}
      - {name: table_name, data_type: text, description: "The table that holds the data; for JSON, the root table."}
      - {name: description, data_type: text, description: What the user said about it.}
      - {name: created_by, data_type: text, description: The id of the user who added it.}
      - name: owner
        data_type: text
        description: The id of the owning group; null if a user owns it.
        tests:
          - relationships: {to: ref('user_groups'), field: id}
      - {name: owner_id, data_type: text, description: The id of the owning user or group.}
      - {name: owner_type, data_type: text, description: user or group.}
      - {name: created_at, data_type: timestamptz, description: When it was added.}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - {name: row_count, data_type: bigint, description: The rows or records that it holds.}
      - name: status
        data_type: text
        description: completed, failed, or pending while it loads or the export policy withholds it from this database.
        tests:
          - accepted_values: {values: [pending, completed, failed]}
      - {name: error_message, data_type: text, description: "Why it failed, or is withheld."}
      - {name: has_pii, data_type: boolean, description: Whether the scan found personal data. A review does not change it.}
      - name: pii_status
        data_type: text
        description: unscanned, clear, flagged or reviewed. Only clear and reviewed data may leave the machine.
        tests:
          - accepted_values: {values: [unscanned, clear, flagged, reviewed]}
      - {name: updated_at, data_type: timestamptz, description: When it was added or reviewed.}
      - name: updated_by
        data_type: text
        description: The id of the user who added or reviewed it.
        tests:
          - relationships: {to: ref('users'), field: id}

  - name: users
    access: public
    description: One row for each user who has added a listed dataset, or reviewed or removed one.
    columns:
      - {name: id, data_type: text, description: A UUID that derives from the name., tests: [unique]}
      - {name: name, data_type: text, description: "The login name, or the user setting."}

  - name: user_groups
    access: public
    description: One row for each group that owns a listed dataset.
    columns:
      - {name: id, data_type: text, description: A UUID that derives from the name., tests: [unique]}
      - {name: name, data_type: text, description: The name given with --group.}

  - name: pii_findings
    access: public
    description: One row for each dataset, column and kind of personal data found. It holds no values.
    columns:
      - {name: finding_id, data_type: text, description: The dataset and the finding's position in it., tests: [unique]}
      - {name: dataset_id, data_type: text, description: "The dataset, in app.data_sources."}
      - {name: column_name, data_type: text, description: The column that holds the values.}
      - {name: kind, data_type: text, description: "The kind of personal data, such as email."}
      - {name: value_count, data_type: bigint, description: How many values were found.}

  - name: pii_reviews
    access: public
    description: One row for each dataset that a person has allowed to leave the machine, even if since removed.
    columns:
      - {name: dataset_id, data_type: text, description: The dataset that was reviewed., tests: [unique]}
      - {name: reviewed_by, data_type: text, description: The id of the user who decided.}
      - {name: reason, data_type: text, description: Why it may leave.}
      - {name: reviewed_at, data_type: timestamptz, description: When it was decided.}
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
