{# A 64-bit hash of the values. The outer call mixes it, so that a sum changes when two rows swap a value. #}
{% macro hash_columns(expressions) -%}
    {{ adapter.dispatch('hash_columns', 'wholesum')(expressions) }}
{%- endmacro %}

{# Without the cast, DuckDB sums the hashes as doubles, and the rounding depends on row order. #}
{% macro duckdb__hash_columns(expressions) -%}
    cast(hash(hash({{ expressions | join(', ') }})) as hugeint)
{%- endmacro %}

{% macro postgres__hash_columns(expressions) -%}
    hashint8extended(hash_record_extended(row({{ expressions | join(', ') }}), 0), 0)
{%- endmacro %}

{# A temporary function with no parameters. Unlike a subquery, it is a constant to the planner. #}
{% macro define_session_constant(name, literal, data_type) -%}
    {{ adapter.dispatch('define_session_constant', 'wholesum')(name, literal, data_type) }}
{%- endmacro %}

{% macro duckdb__define_session_constant(name, literal, data_type) -%}
    create or replace temporary macro {{ name }}() as cast({{ literal }} as {{ data_type }})
{%- endmacro %}

{% macro postgres__define_session_constant(name, literal, data_type) -%}
    create or replace function pg_temp.{{ name }}() returns {{ data_type }} immutable return {{ literal }}
{%- endmacro %}

{% macro get_session_constant(name) -%}
    {{ adapter.dispatch('get_session_constant', 'wholesum')(name) }}
{%- endmacro %}

{% macro duckdb__get_session_constant(name) -%}
    {{ name }}()
{%- endmacro %}

{% macro postgres__get_session_constant(name) -%}
    pg_temp.{{ name }}()
{%- endmacro %}

{# Inserts the rows of `model_sql` into `relation`, and runs `record_sql`, which reads them as law_step_rows. #}
{% macro insert_step_rows(relation, model_sql, record_sql) -%}
    {{ adapter.dispatch('insert_step_rows', 'wholesum')(relation, model_sql, record_sql) }}
{%- endmacro %}

{% macro duckdb__insert_step_rows(relation, model_sql, record_sql) %}
    create temporary table law_step_rows as select * from {{ relation }} limit 0;
    insert into law_step_rows {{ model_sql }}
    ;
    insert into {{ relation }} select * from law_step_rows;
    {{ record_sql }};
    drop table law_step_rows
{% endmacro %}

{% macro postgres__insert_step_rows(relation, model_sql, record_sql) %}
    with law_step_rows as (
        insert into {{ relation }} {{ model_sql }}
        returning *
    )
    {{ record_sql }}
{% endmacro %}

{% macro retains_deleted_keys(relation) %}
    {{ return(adapter.dispatch('retains_deleted_keys', 'wholesum')(relation)) }}
{% endmacro %}

{# A user's unique index on DuckDB 0.8 rejects a deleted key until the delete has committed and every older transaction,
   such as that of another dbt thread, has ended. #}
{% macro duckdb__retains_deleted_keys(relation) %}
    {{ return(list_duckdb_indexes(relation) | selectattr('is_unique') | list | length > 0) }}
{% endmacro %}

{% macro postgres__retains_deleted_keys(relation) %}
    {{ return(false) }}
{% endmacro %}

{% macro get_steps_per_commit() %}
    {{ return(adapter.dispatch('get_steps_per_commit', 'wholesum')()) }}
{% endmacro %}

{# Each commit makes DuckDB write the table's last row group again. #}
{% macro duckdb__get_steps_per_commit() %}
    {{ return(10) }}
{% endmacro %}

{% macro postgres__get_steps_per_commit() %}
    {{ return(1) }}
{% endmacro %}

{# Returns the memory limit to restore after the steps, or none if it set no limit. #}
{% macro limit_step_memory() %}
    {{ return(adapter.dispatch('limit_step_memory', 'wholesum')()) }}
{% endmacro %}

{# DuckDB caches all that it has read, up to most of the machine's memory. The limit also applies to concurrent models:
   it is large enough for those of law, and is not set if others are selected. #}
{% macro duckdb__limit_step_memory() %}
    {% for id in selected_resources if id.startswith('model.') and 'law' not in graph.nodes[id].tags %}
        {{ return(none) }}
    {% endfor %}
    {% set previous_limit, megabytes = run_query(
        "select current_setting('memory_limit'), cast(sum(version_count) / 500 as integer) from "
        ~ ref('int_law__builds')
    ).rows[0] %}
    {% do run_query("set memory_limit = '" ~ (var('law_duckdb_mb') + megabytes) ~ "MB'") %}
    {{ return(previous_limit) }}
{% endmacro %}

{% macro postgres__limit_step_memory() %}
    {{ return(none) }}
{% endmacro %}

{% macro set_law_planner_options() -%}
    {{ adapter.dispatch('set_law_planner_options', 'wholesum')() }}
{%- endmacro %}

{% macro duckdb__set_law_planner_options() -%}
{%- endmacro %}

{# PostgreSQL's defaults suit short transactions: these queries would sort on disk and wait for JIT compilation. It also
   estimates that a filter on a row number leaves a few rows, and then picks a nested loop that runs for hours. #}
{% macro postgres__set_law_planner_options() %}
    set local work_mem = '128MB';
    set local jit = off;
    set local enable_nestloop = off;
    select set_config(name, 'lz4', true) from pg_settings
    where name = 'default_toast_compression' and 'lz4' = any(enumvals);
{% endmacro %}

{# `parameters` and `columns` map names to types. #}
{% macro create_table_function(name, parameters, columns, body) -%}
    {{ adapter.dispatch('create_table_function', 'wholesum')(name, parameters, columns, body) }}
{%- endmacro %}

{% macro duckdb__create_table_function(name, parameters, columns, body) %}
    create or replace macro {{ name }}({{ parameters | join(', ') }}) as table {{ body }}
{% endmacro %}

{% macro postgres__create_table_function(name, parameters, columns, body) %}
    create or replace function {{ name }}({{ parameters.items() | map('join', ' ') | join(', ') }})
    returns table (
        {% for column, data_type in columns.items() %}
            "{{ column }}" {{ data_type }}{{ ',' if not loop.last }}
        {% endfor %}
    )
    language sql stable as $$ {{ body }} $$
{% endmacro %}

{# The model whose table stores the rows of ig_content_blob. #}
{% macro get_wordings_model_name() -%}
    {{ adapter.dispatch('get_wordings_model_name', 'wholesum')() }}
{%- endmacro %}

{% macro duckdb__get_wordings_model_name() -%}
    int_law__wordings
{%- endmacro %}

{% macro postgres__get_wordings_model_name() -%}
    ig_content_blob
{%- endmacro %}

{# The text that a list of parts stores. See "Long text" in docs/law.md. #}
{% macro join_text_parts(parts) -%}
    {{ adapter.dispatch('join_text_parts', 'wholesum')(parts) }}
{%- endmacro %}

{% macro duckdb__join_text_parts(parts) -%}
    list_aggr({{ parts }}, 'string_agg', '')
{%- endmacro %}

{% macro postgres__join_text_parts(parts) -%}
    array_to_string({{ parts }}, '')
{%- endmacro %}
