{# One row for each build in `relation`, or one in all if `model_config` is not that of an `incremental_by_build` model.
   The checksums are sums of row hashes, so the order of the rows does not matter. #}
{% macro get_checksums_sql(relation, column_names, model_config, include_long_text) %}
    {% set is_by_build = model_config.materialized == 'incremental_by_build' %}
    {% set long_text_columns = model_config.get('long_text_columns', []) %}
    {% set row_hash = hash_columns(column_names | reject('in', long_text_columns) | sort) %}
    {% set long_text_hash = hash_columns([row_hash] + long_text_columns) if include_long_text and long_text_columns %}
    select
        {{ 'build_id' if is_by_build else "cast('' as text) as build_id" }},
        count(*) as row_count,
        cast(coalesce(sum({{ row_hash }}), 0) as decimal(38, 0)) as checksum,
        cast({{ 'sum(' ~ long_text_hash ~ ')' if long_text_hash else 0 }} as decimal(38, 0)) as long_text_checksum
    from {{ relation }}
    {{ 'group by build_id' if is_by_build }}
{% endmacro %}

{# Hashing long text reads all of the law. `dbt test` does it; a build does it only to repair what that test found. #}
{% macro should_verify_long_text() %}
    {% if not execute or flags.WHICH not in ('build', 'run') %}
        {{ return(true) }}
    {% endif %}
    {{ return(run_query(
        "select 1 from raw_landing.failed_tests where test_id = 'test.wholesum.law_tables_match_checksums'"
    ).rows | length > 0) }}
{% endmacro %}

{# A hook for a model that selects all its rows in every run: records the checksum of the whole table. #}
{% macro record_table_checksum(checksums, model_name=none) %}
    {% set node = get_law_model(model_name or model.name) if execute %}
    {% if node and node.config.materialized == 'stable_table' %}
        delete from {{ checksums }} where model_name = '{{ node.name }}';
        insert into {{ checksums }} (model_name, build_id, row_count, checksum, long_text_checksum)
        select '{{ node.name }}', *
        from ({{ get_checksums_sql(node.relation_name, node.columns, node.config, false) }}) as actual
    {% endif %}
{% endmacro %}

{# The builds (or the table) whose rows differ from those that the model wrote. #}
{% macro get_checksum_mismatches_sql(relation, model_name, checksums, include_long_text) %}
    {% set node = get_law_model(model_name) if execute else {'columns': ['build_id'], 'config': {}} %}
    select
        '{{ model_name }}' as model_name,
        coalesce(recorded.build_id, actual.build_id) as build_id,
        recorded.row_count as expected_row_count,
        coalesce(actual.row_count, 0) as actual_row_count
    from (select * from {{ checksums }} where model_name = '{{ model_name }}') as recorded
    full join ({{ get_checksums_sql(relation, node.columns, node.config, include_long_text) }}) as actual
        on recorded.build_id = actual.build_id
    where
        {% for column in ['row_count', 'checksum'] + (['long_text_checksum'] if include_long_text else []) %}
            {{ 'or' if not loop.first }} coalesce(recorded.{{ column }}, 0) != coalesce(actual.{{ column }}, 0)
        {% endfor %}
{% endmacro %}

{% macro get_law_model(model_name) %}
    {{ return(graph.nodes['model.wholesum.' ~ model_name]) }}
{% endmacro %}
