version: 2

models:
  - name: stg_normattiva__members
    description: One row for each member in each completed run that read it.
  - name: stg_normattiva__snapshots
    description: One row for each parsed version, with the ids of its act and its publication.
  - name: stg_normattiva__node_spans
    description: One row for each node and series of versions in a batch through which it does not change.
  - name: stg_normattiva__node_texts
    description: One row for each wording in a batch.
  - name: stg_normattiva__amending_acts
    description: One row for each amending act and series of versions in a batch that list it.
  - name: stg_normattiva__exclusions
    description: One row for each decision to withdraw a file or to bring it back.
