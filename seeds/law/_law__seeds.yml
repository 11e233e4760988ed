version: 2

seeds:
  - name: act_types
    config:
      alias: seed_law__act_types
      tags: [law]
      group: law
      column_types: {act_type: text, abbreviations: text}
    description: One row for each of Normattiva's types of act. The `law` commands read this file to parse a name.
    columns:
      - {name: act_type, description: "Normattiva's label, as its search expects it.", tests: [unique]}
      - {name: abbreviations, description: "Other spellings, separated by |. Case and punctuation are ignored."}

  - name: act_names
    config:
      alias: seed_law__act_names
      tags: [law]
      group: law
      column_types: {act_name: text, urn_nir: text, annex: text}
    description: One row for each well-known name of an act. The `law` commands read this file to parse a name.
    columns:
      - {name: act_name, description: "A name without digits. Case and punctuation are ignored.", tests: [unique]}
      - {name: urn_nir, description: "The act, as in law.ig_act."}
      - {name: annex, description: "The annex in which to look for an article first, if the act has it."}
