version: 2

models:
  - name: citations
    access: public
    description: >
      One row for each wording in force and each act or article that it links to. Only Normattiva's own links count,
      and its JSON format has none.
    tests: [unique_key: {columns: [build_id, interval_id, cited_urn, cited_node_id], nullable: [cited_node_id]}]
    columns:
      - &build_id
        name: build_id
        data_type: text
        description: The build of the act that the row comes from.
        constraints: &required [{type: not_null, warn_unsupported: false}]
      - {name: interval_id, data_type: text, description: The citing wording's interval., constraints: *required}
      - {name: urn_nir, data_type: text, description: The citing act., constraints: *required}
      - {name: node_id, data_type: text, description: "{{ doc('law_node_id') }}", constraints: *required}
      - {name: valid_from, data_type: date, description: The first day of the citing wording., constraints: *required}
      - {name: valid_to, data_type: date, description: The day after its last; null if open.}
      - {name: cited_urn, data_type: text, description: "The cited act, published or not.", constraints: *required}
      - {name: cited_node_id, data_type: text, description: "The cited article, such as art_17; null for an entire act."}
      - {name: cited_as, data_type: text, description: The words that carry the link.}

  - name: amendments
    access: public
    description: One row for each change to a node and each act that made it. Its post-hook creates the SQL functions.
    tests:
      - unique_key: {columns: [build_id, node_id, effective_date, amending_urn], nullable: [effective_date, amending_urn]}
    columns:
      - *build_id
      - {name: urn_nir, data_type: text, description: The amended act., constraints: *required}
      - {name: node_type, data_type: text, description: "{{ doc('law_node_type') }}", constraints: *required}
      - {name: node_id, data_type: text, description: "{{ doc('law_node_id') }}", constraints: *required}
      - name: effective_date
        data_type: date
        description: >
          The first day of the first available version that shows the change. If a missing interval ends on that day, the
          change may be older. Null if it came before any available version.
      - name: change
        data_type: text
        description: inserted, modified, repealed, restored, or removed (gone with no repeal formula).
        constraints: *required
      - {name: amending_urn, data_type: text, description: The amending act; null if the source names none.}
      - {name: published_date, data_type: date, description: "When that act was published, where known."}
      - name: basis
        data_type: text
        description: >
          How it is known. stated - the source names the act for this node. new - the version lists the act for the
          first time, so of several such acts at least one made the change. last_listed - the version lists nothing new.
