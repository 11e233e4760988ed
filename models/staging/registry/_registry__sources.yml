version: 2

sources:
  - name: registry
    schema: raw_registry
    loader: wholesum
    description: The files, layers and JSON inputs that were loaded, and what people decided about them.
    tables:
      - name: datasets
        description: One row for each dataset that was read to its end, and has not been removed or replaced.
        columns:
          - {name: id, data_type: text, description: "The dataset's id, a UUID v4."}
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
          - {name: owner, data_type: text, description: The id of the owning group; null if a user owns it.}
          - {name: owner_id, data_type: text, description: The id of the owning user or group.}
          - {name: owner_type, data_type: text, description: user or group.}
          - {name: user_name, data_type: text, description: The name of the user who added it.}
          - {name: group_name, data_type: text, description: The name of the owning group.}
          - {name: row_count, data_type: bigint, description: The rows or records that it holds.}
          - {name: scan_status, data_type: text, description: "unscanned, clear or flagged."}
          - {name: withheld_reason, data_type: text, description: Why the export policy withholds its rows from this database; null if they are here.}
          - {name: created_at, data_type: timestamptz, description: When it was added.}
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
      - name: findings
        description: One row for each column and kind of personal data that the scan found. It holds no values.
        columns:
          - {name: dataset_id, data_type: text, description: "The dataset, in app.data_sources."}
          - {name: finding_number, data_type: integer, description: "The finding's position in its dataset, from 1."}
          - {name: column_name, data_type: text, description: The column that holds the values.}
          - {name: kind, data_type: text, description: "The kind of personal data, such as email."}
          - {name: value_count, data_type: bigint, description: How many values were found.}
      - name: proofs
        description: One row for each load and unit counted.
        columns:
          - {name: dataset_id, data_type: text, description: "The dataset, in app.data_sources."}
          - {name: domain, data_type: text, description: files or json.}
          - {name: unit, data_type: text, description: What was counted.}
          - {name: expected, data_type: bigint, description: What the input holds.}
          - {name: landed, data_type: bigint, description: What reached the tables.}
          - {name: explained, data_type: bigint, description: What was skipped and reported.}
          - {name: detail, data_type: text, description: "What was skipped, and where."}
      - name: decisions
        description: One row for each dataset in each review or removal.
        columns:
          - {name: dataset_id, data_type: text, description: "The dataset, in app.data_sources."}
          - {name: action, data_type: text, description: review or remove.}
          - {name: user_id, data_type: text, description: The id of the user who decided.}
          - {name: user_name, data_type: text, description: That user's name.}
          - {name: reason, data_type: text, description: Why the data may leave the machine; null for a removal.}
          - {name: decided_at, data_type: timestamptz, description: When it was decided.}
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
