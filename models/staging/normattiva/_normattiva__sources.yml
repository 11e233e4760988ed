version: 2

sources:
  - name: normattiva
    schema: raw_normattiva
    loader: wholesum law ingest
    description: >
      Acts as they were parsed. A batch is a series of versions of one act, in the order in which a worker read them.
      Parsed rows are addressed by content and stay valid whatever became of their run; a version counts only while
      a member of a completed run points to it.
    tables:
      - name: members
        loaded_at_field: >-
          (select runs.finished_at from raw_landing.runs where runs.run_id = members.run_id and runs.status = 'completed')
        freshness: {warn_after: {count: 35, period: day}}
        description: One row for each member of a ZIP, or loose file, in each run that read it.
        columns:
          - &run_id {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: file_sha256, data_type: text, description: The archived ZIP or loose file.}
          - {name: file_number, data_type: integer, description: The file's index among those of the run.}
          - {name: member_name, data_type: text, description: "The path in the ZIP, or a loose file's directory and name."}
          - {name: member_sha256, data_type: text, description: The member's bytes; null if it cannot be unpacked.}
          - {name: document_id, data_type: text, description: "Hash of bytes, name and parser; null if quarantined."}
          - {name: gu_date, data_type: date, description: The Gazzetta Ufficiale date in the name.}
          - {name: codice, data_type: text, description: The codice redazionale in the name.}
          - {name: is_original, data_type: boolean, description: Whether the name says ORIGINALE.}
          - {name: named_date, data_type: date, description: The date after VIGENZA in the name.}
          - {name: asked_date, data_type: date, description: "That date, if the name is the website's."}
          - {name: version_number, data_type: integer, description: "The number in the name, where it means one."}
          - {name: act_type, data_type: text, description: The act's type in the directory's name.}
          - {name: act_date, data_type: date, description: The act's date in the directory's name.}
          - {name: act_number, data_type: text, description: The act's number in the directory's name.}
          - {name: quarantine_reason, data_type: text, description: "Why it cannot be read, as a code."}
          - {name: quarantine_detail, data_type: text, description: "The same, in words."}
      - name: snapshots
        description: One row for each version in a batch.
        columns:
          - &batch_id {name: batch_id, data_type: bigint, description: "The batch. Rises with loading; never published."}
          - {name: ordinal, data_type: integer, description: "The version's index in the batch, from 1."}
          - {name: document_id, data_type: text, description: The member that it came from.}
          - {name: format, data_type: text, description: "akn, json or nir."}
          - {name: urn, data_type: text, description: The URN that the file states.}
          - {name: gu_date, data_type: date, description: The day of publication.}
          - {name: codice, data_type: text, description: The codice redazionale; regional acts have none.}
          - {name: version_date, data_type: date, description: The first day of the version.}
          - {name: is_original, data_type: boolean, description: Whether it is the text as first published.}
          - {name: version_number, data_type: integer, description: Known only in an export of every version.}
          - {name: outdated_date, data_type: date, description: The first day on which JSON says that some text ended.}
          - {name: act_type, data_type: text, description: "The type, such as LEGGE."}
          - {name: act_date, data_type: date, description: The date in the act's name.}
          - {name: act_number, data_type: text, description: The number in the act's name.}
          - {name: title, data_type: text, description: The title in this version.}
          - {name: note, data_type: text, description: The editors' note on the entire act.}
          - {name: entry_into_force, data_type: date, description: As that note or the metadata states it.}
          - {name: status, data_type: text, description: "repealed if every article is, else in_force."}
          - {name: node_count, data_type: integer, description: The nodes in this version.}
          - {name: blank_article_count, data_type: integer, description: The articles that have no text.}
          - {name: empty_paragraph_count, data_type: integer, description: The paragraphs that have no content.}
          - {name: checksum, data_type: bigint, description: The sum of the checksums of its nodes.}
          - {name: character_count, data_type: bigint, description: "Letters and digits, counted in the source."}
          - *run_id
      - name: node_spans
        description: One row for each node and series of versions in a batch through which nothing about it changes.
        columns:
          - *batch_id
          - &first {name: first_ordinal, data_type: integer, description: The first version of the span.}
          - &last {name: last_ordinal, data_type: integer, description: The last version of the span.}
          - {name: node_type, data_type: text, description: "{{ doc('law_node_type') }}"}
          - {name: node_id, data_type: text, description: "{{ doc('law_node_id') }}"}
          - {name: follows, data_type: text, description: The node that is read before it; null for the first.}
          - {name: status, data_type: text, description: in_force or repealed.}
          - {name: is_blank, data_type: boolean, description: Whether the file gives it no text.}
          - {name: text_number, data_type: integer, description: Its row of node_texts.}
          - {name: content_version_id, data_type: text, description: "{{ doc('law_content_version_id') }}"}
          - {name: checksum, data_type: bigint, description: The first 40 bits of that id.}
          - {name: notes_hash, data_type: text, description: Changes when the notes do.}
          - *run_id
      - name: node_texts
        description: One row for each wording in a batch.
        columns:
          - *batch_id
          - {name: text_number, data_type: integer, description: "Its index in the batch, from 1."}
          - {name: payload_parts, data_type: "text[]", description: "Its payload_json, cut into parts of under 4 kB."}
          - {name: notes_json, data_type: text, description: "An array of notes, each with label and text."}
          - {name: updates_json, data_type: text, description: An array of the amending acts that the node names.}
          - {name: character_count, data_type: integer, description: Letters and digits in the payload and the notes.}
          - {name: mark_count, data_type: integer, description: Those in the editorial marks that were taken out.}
          - *run_id
      - name: amending_acts
        description: One row for each amending act and series of versions in a batch that list it.
        columns:
          - *batch_id
          - *first
          - *last
          - {name: urn, data_type: text, description: The amending act.}
          - {name: published_date, data_type: date, description: "When it was published, which is not when it applied."}
          - *run_id
      - name: exclusions
        description: One row for each decision to withdraw a file or to bring it back.
        columns:
          - *run_id
          - {name: sha256, data_type: text, description: A file or one member.}
          - {name: is_excluded, data_type: boolean, description: False if it was brought back.}
          - {name: reason, data_type: text, description: The reason that was given.}
