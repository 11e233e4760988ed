version: 2

models:
  - name: stg_registry__attempts
    description: One row for each dataset of a load that is running or has failed, read from the run's payload.
    tests: [{unique_key: {columns: [run_id, id]}}]
  - name: stg_registry__datasets
    description: One row for each dataset that was read to its end, and has not been removed or replaced.
    tests: [{unique_key: {columns: [id]}}]
  - name: stg_registry__findings
    description: One row for each column and kind of personal data that the scan found. It holds no values.
    tests: [{unique_key: {columns: [dataset_id, finding_number]}}]
  - name: stg_registry__reconciliations
    description: One row for each load and unit counted.
    tests: [{unique_key: {columns: [dataset_id, unit]}}]
  - name: stg_registry__decisions
    description: One row for each dataset in each review or removal.
    tests: [{unique_key: {columns: [run_id, dataset_id]}}]
