version: 2

sources:
  - name: downloads
    schema: raw_downloads
    loader: wholesum
    description: >
      The ledger of `wholesum law download`. One run is one attempt at one window, and its rows land together
      with its completion.
    tables:
      - name: checkpoints
        description: One row for each attempt at a window. The newest row of a window says whether it is finished.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: window_key, data_type: text, description: "The request: filters, format and export mode."}
          - {name: kind, data_type: text, description: "export, collection, notices or updates."}
          - {name: label, data_type: text, description: The window in words.}
          - {name: act_type, data_type: text, description: The one type of act asked for; null for all types.}
          - {name: from_date, data_type: date, description: The first day of a date window.}
          - {name: to_date, data_type: date, description: "The last day of a date window, inclusive."}
          - name: status
            data_type: text
            description: "complete, incomplete (a listed act was not delivered) or failed."
          - {name: listed_count, data_type: integer, description: The acts that the search or the catalog counted.}
          - {name: delivered_count, data_type: integer, description: Those of them that arrived.}
          - {name: checked_at, data_type: timestamptz, description: When the attempt began.}
      - name: files
        description: One row for each time a ZIP was obtained. The same bytes can be obtained twice.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: sha256, data_type: text, description: The ZIP's name in the archive.}
          - {name: name, data_type: text, description: A file name made from the window.}
          - {name: size_bytes, data_type: bigint, description: The size of the ZIP.}
          - {name: format, data_type: text, description: "akn, json or nir."}
          - {name: export_mode, data_type: text, description: "M (every version), V (in force) or O (original)."}
          - name: obtained_at
            data_type: timestamptz
            description: >
              When its contents were current: the moment the export was asked for, or the day on which a prepared
              collection was made.
      - name: events
        description: One row for each step of an attempt that is worth recalling.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: event_number, data_type: integer, description: The order within the run.}
          - {name: occurred_at, data_type: timestamptz, description: When it happened.}
          - name: event
            data_type: text
            description: "requested, http_error, transfer_cut, restarted, downloaded, not_delivered or failed."
          - {name: detail, data_type: text, description: "The status, the reason or the act."}
      - name: update_notices
        description: One row for each time the service said that a publication was amended.
        columns:
          - {name: run_id, data_type: text, description: "{{ doc('run_id') }}"}
          - {name: gu_date, data_type: date, description: The day of publication in the Gazzetta Ufficiale.}
          - {name: codice, data_type: text, description: The codice redazionale.}
          - {name: modified_date, data_type: date, description: When the service last changed the act.}
          - {name: amended_by, data_type: text, description: "The codes of the amending acts, separated by spaces."}
          - {name: checked_at, data_type: timestamptz, description: When the notice was read.}
