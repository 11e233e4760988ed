version: 2

sources:
  - name: ownership
    schema: raw_registry
    loader: wholesum
    description: The relations outside dbt that Wholesum may change or drop.
    tables:
      - name: relations
        description: One row for each table or view of a dataset, written in the transaction that created it.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: schema_name, data_type: text, description: The relation's schema.}
          - {name: relation_name, data_type: text, description: The table or view.}
