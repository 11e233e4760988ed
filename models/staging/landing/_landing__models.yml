version: 2

models:
  - name: stg_landing__runs
    description: One row for each run of any domain. Only the rows of a completed run count.
    columns:
      - {name: run_id, description: "{{ doc('run_id') }}", tests: [unique]}
