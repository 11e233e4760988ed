version: 2

sources:
  - name: verification
    schema: raw_registry
    loader: wholesum
    description: What `wholesum status --verify` compares a file's table with before it reads the archive.
    tables:
      - name: checksums
        description: One row for each load of a file or layer, written in the transaction of that load.
        columns:
          - {name: dataset_id, data_type: text, description: "The dataset, in app.data_sources."}
          - {name: checksum, data_type: text, description: "A SHA-256 over the table's columns and row hashes. It is specific to the database."}
      - name: reader_versions
        description: One row for each run that loaded datasets into this database. Release 1 recorded none.
        columns:
          - {name: run_id, data_type: text, description: "The run, in raw_landing.runs."}
          - {name: reader_version, data_type: integer, description: The version of the readers that filled its tables.}
