version: 2

models:
  - name: ig_schema_meta
    access: public
    description: One row for each fact about this schema. Commands check schema_version before they read or write.
    config: {unique_key: key}
    columns:
      - name: key
        data_type: text
        description: The fact's name.
        constraints: &required [{type: not_null, warn_unsupported: false}]
        tests: [unique]
      - {name: value, data_type: text, description: Its value., constraints: *required}

  - name: ig_run
    access: public
    description: One row for each ingest.
    config: {unique_key: run_id}
    columns:
      - {name: run_id, data_type: text, description: "{{ doc('run_id') }}", constraints: *required, tests: [unique]}
      - name: status
        data_type: text
        description: running, completed or failed.
        constraints: [{type: not_null}, {type: check, expression: "(status in ('running', 'completed', 'failed'))"}]
      - {name: started_at, data_type: timestamptz, description: When it started.}
      - {name: finished_at, data_type: timestamptz, description: When it ended.}
      - {name: result_json, data_type: text, description: "How many members it read, and quarantined."}
      - {name: error_message, data_type: text, description: Why it failed.}

  - name: ig_act
    access: public
    description: One row for each published act, as its latest version describes it.
    config: {unique_key: act_id}
    columns:
      - {name: act_id, data_type: text, description: Hash of the URN., constraints: *required, tests: [unique]}
      - {name: urn_nir, data_type: text, description: As the files state it., constraints: *required, tests: [unique]}
      - &act_type {name: act_type, data_type: text, description: "The type, such as LEGGE or DECRETO-LEGGE."}
      - &act_date {name: act_date, data_type: date, description: The date in the act's name.}
      - &act_number {name: act_number, data_type: text, description: The number in the act's name.}
      - {name: title, data_type: text, description: The latest title.}
      - {name: status, data_type: text, description: "repealed if every article is, else in_force."}

  - name: ig_source_ref
    access: public
    description: One row for each publication. An act can have several, and one whose files are all bad has no act.
    config: {unique_key: source_ref_id}
    tests: [unique_key: {columns: [source, owner_alias_kind, owner_alias_value]}]
    columns:
      - {name: source_ref_id, data_type: text, description: Hash of the alias., constraints: *required, tests: [unique]}
      - {name: source, data_type: text, description: Always normattiva.}
      - {name: owner_alias_kind, data_type: text, description: "gu_codice, or urn for a file that states no codice."}
      - {name: owner_alias_value, data_type: text, description: "Such as 1990-08-18_090G0294."}
      - {name: gu_date, data_type: date, description: The date of the Gazzetta Ufficiale.}
      - {name: codice, data_type: text, description: The codice redazionale. It is not unique by itself.}
      - *act_type
      - *act_date
      - *act_number

  - name: ig_act_source_map
    access: public
    description: One row for each publication whose act is known.
    config: {unique_key: source_ref_id}
    columns:
      - {name: source_ref_id, data_type: text, description: The publication., constraints: *required, tests: [unique]}
      - &act_id {name: act_id, data_type: text, description: The act., constraints: *required}
      - {name: resolved_run_id, data_type: text, description: The ingest of the file that tied them.}

  - name: ig_version_state
    access: public
    description: One row for each version of a publication that exists in any format.
    config: {unique_key: [source_ref_id, version_tag]}
    tests: [unique_key: {columns: [source_ref_id, version_tag]}]
    columns:
      - &source_ref_id {name: source_ref_id, data_type: text, description: The publication., constraints: *required}
      - {name: version_tag, data_type: text, description: "ORIGINALE_V0, VIGENZA_<date>_V<n>, or VIGENZA_<date>."}
      - {name: version_date, data_type: date, description: The version's first day.}
      - {name: version_number, data_type: integer, description: Null unless an export of every version gave it.}
      - {name: hash_json, data_type: text, description: SHA-256 of the best JSON copy.}
      - {name: hash_akn, data_type: text, description: SHA-256 of the best Akoma Ntoso copy.}
      - {name: hash_nir, data_type: text, description: SHA-256 of the best NIR copy.}
      - {name: last_run_id, data_type: text, description: The ingest that brought the newest of them.}

  - name: ig_act_build
    access: public
    description: >
      One row for each act: its history as computed from the available versions. Reach intervals, blobs and deltas
      through this table. It switches to a new build in one transaction, when all the build's rows are in place.
    config: {unique_key: build_id}
    tests: [unique_key: {columns: [act_id, version_tag]}]
    columns:
      - name: build_id
        data_type: text
        description: A digest of the versions used. It changes when they do, and survives a rebuild.
        constraints: *required
        tests: [unique]
      - *act_id
      - {name: version_tag, data_type: text, description: "The scope: multivigente, all available versions."}
      - {name: run_id, data_type: text, description: The ingest of the newest file used., constraints: *required}
      - name: input_versions_json
        data_type: text
        description: An array of the versions used, oldest first, each with valid_from and version_tag.
        constraints: &required_long_text
          - type: not_null
            warn_unsupported: false
            # DuckDB 0.8.1 corrupts some values of 4,066 to 4,095 bytes under FSST, its usual compression for text.
            expression: "{{ 'using compression dictionary' if target.type == 'duckdb' else '' }}"
      - name: original_payloads_json
        data_type: text
        description: An array of their files, each with valid_from, format and the sha256 in audit.law_members.
        constraints: *required_long_text
      - {name: format, data_type: text, description: "The one format used: akn, else json, else nir."}
      - *source_ref_id
      - {name: version_count, data_type: integer, description: The versions used.}
      - {name: first_date, data_type: date, description: The first day for which text is available.}
      - {name: verified_to, data_type: date, description: The last day on which the text is known to have been current.}

  - name: ig_node_interval
    access: public
    description: One row for each node and period through which its legal text and status stay the same.
    tests:
      - unique_key:
          columns: [build_id, node_type, node_id, interval_id]
          # These tests precede ig_act_build. A damaged build that it is about to replace must not block it.
          config: &current_builds {where: build_id in (select build_id from intermediate.int_law__builds)}
    columns:
      - &build_id {name: build_id, data_type: text, description: The act's build., constraints: *required}
      - &node_type {name: node_type, data_type: text, description: "{{ doc('law_node_type') }}", constraints: *required}
      - {name: node_id, data_type: text, description: "{{ doc('law_node_id') }}"}
      - {name: interval_id, data_type: text, description: Hash of the wording and its first day.}
      - {name: valid_from, data_type: date, description: The first day., constraints: *required}
      - name: valid_to
        data_type: date
        description: The day after the last; null if open.
        constraints: [{type: check, expression: (valid_to > valid_from), warn_unsupported: false}]
      - name: status
        data_type: text
        description: in_force or repealed.
        constraints:
          - {type: check, expression: "(coalesce(status, '') in ('in_force', 'repealed'))", warn_unsupported: false}
      - &content_version_id
        name: content_version_id
        data_type: text
        description: "{{ doc('law_content_version_id') }}"
        constraints: *required
      - name: observations_json
        data_type: text
        description: >
          An array, oldest first, of what changes without starting an interval. For a day, take the last entry whose
          `from` is not after it. `follows` is the id of the node read just before (null for the first); `notes[]`
          have `label` (or null) and `text`. `"blank": true` means that the file had no text for the node then.
        constraints: *required_long_text
      - name: legal_updates_json
        data_type: text
        description: >
          An array of the acts that brought this wording, each with `urn` (null if unknown), `basis` and, where known,
          `published`, `codice` and `text`. The basis is stated (the source names it for this node), new (the version
          lists it for the first time) or last_listed (the version lists nothing new).
        constraints: *required_long_text

  - name: ig_content_blob
    access: public
    description: One row for each wording of each node. On DuckDB it is a view.
    tests: [unique_key: {columns: [build_id, content_version_id, node_type], config: *current_builds}]
    columns:
      - *build_id
      - *content_version_id
      - *node_type
      - name: payload_json
        data_type: text
        description: "{{ doc('law_payload') }}"
        constraints: *required

  - name: ig_metadata_delta
    access: public
    description: One row for each day on which something about the entire act changes. The first sets all that is known.
    tests: [unique_key: {columns: [build_id, effective_date], config: *current_builds}]
    columns:
      - *build_id
      - {name: effective_date, data_type: date, description: The first day on which it applies.}
      - name: set_json
        data_type: text
        description: An object with any of act_type, act_date, act_number, title, status, entry_into_force and note.
        constraints: *required_long_text
      - name: unset_json
        data_type: text
        description: An array of the keys that no longer have a value.
        constraints: *required

  - name: ig_missing_interval_meta
    access: public
    description: One row, saying from what state the missing intervals were worked out.
    config: {unique_key: meta_id}
    columns:
      - {name: meta_id, data_type: text, description: Always current., constraints: *required, tests: [unique]}
      - {name: run_id, data_type: text, description: The last completed ingest.}
      - name: complete
        data_type: integer
        description: 0 while a downloaded file has not been ingested, else 1.
        constraints: [{type: not_null}, {type: check, expression: "(complete in (0, 1))"}]
      - {name: download_digest, data_type: text, description: Changes with the downloaded files and update notices.}
      - {name: ingest_digest, data_type: text, description: Changes with the versions used.}

  - name: ig_missing_interval
    access: public
    description: One row for each period and reason for which a version is, or may be, missing. Rows may overlap.
    config: {unique_key: interval_row_id}
    columns:
      - {name: interval_row_id, data_type: text, description: Hash of the row., constraints: *required, tests: [unique]}
      - {name: meta_id, data_type: text, description: The state that it was computed from., constraints: *required}
      - *source_ref_id
      - {name: act_id, data_type: text, description: Null if no file of the publication could be read.}
      - {name: urn_nir, data_type: text, description: The act's URN; null likewise.}
      - {name: missing_from, data_type: date, description: The first uncertain day., constraints: *required}
      - name: missing_to
        data_type: date
        description: The day after the last; null if open.
        constraints: [{type: check, expression: (missing_to > missing_from)}]
      - name: reason
        data_type: text
        description: >
          missing_original, version_hole, unnumbered, quarantined, blanked, validity_ended, other_series or
          update_notice.
      - {name: detail, data_type: text, description: "The evidence, in words."}
