{# Names are compared in lower case, as both DuckDB and dbt's relation cache compare them. #}
{% macro check_relation_conflicts() %}
    {% set loaded = list_dataset_relations() %}
    {% for table in list_raw_tables() %}
        {% do loaded.append(table.schema ~ '.' ~ table.identifier) %}
    {% endfor %}
    {% set conflicts = [] %}
    {% for node in graph.nodes.values() if node.unique_id in selected_resources
        and node.resource_type in ('model', 'seed', 'snapshot') and node.config.materialized != 'ephemeral'
        and (node.schema ~ '.' ~ node.alias) | lower in loaded %}
        {% do conflicts.append(
            'The ' ~ node.resource_type ~ ' ' ~ node.name ~ ' (' ~ node.original_file_path ~ ') would overwrite '
            ~ node.schema ~ '.' ~ node.alias ~ ', which Wholesum loaded.'
        ) %}
    {% endfor %}
    {% if conflicts %}
        {% do abort_run(
            conflicts | sort | join(' ') ~ ' Nothing was built. Rename it, or give it another alias or schema.'
        ) %}
    {% endif %}
{% endmacro %}

{% macro list_dataset_relations() %}
    {% set query %}
        select lower(schema_name || '.' || table_name) from raw_registry.datasets
        where withheld_reason is null
        union
        select lower(schema_name || '.' || relation_name) from raw_registry.relations
    {% endset %}
    {{ return(run_query(query).rows | map('first') | list) }}
{% endmacro %}
