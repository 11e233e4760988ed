{% macro quote_literal(text) -%}
    '{{ text | string | replace("'", "''") }}'
{%- endmacro %}

{% macro describe_relation(relation) %}
    {{ return(adapter.dispatch('describe_relation', 'wholesum')(relation)) }}
{% endmacro %}

{# `describe` joins the constraints of every table, and takes 19 ms against 0.3 ms. #}
{% macro duckdb__describe_relation(relation) %}
    {% set query = 'select name, type from pragma_table_info(' ~ quote_literal(relation) ~ ')' %}
    {{ return(run_query(query).rows | map('list') | list) }}
{% endmacro %}

{% macro postgres__describe_relation(relation) %}
    {% set query %}
        select attname, format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = cast({{ quote_literal(relation) }} as regclass) and attnum > 0 and not attisdropped
        order by attnum
    {% endset %}
    {{ return(run_query(query).rows | map('list') | list) }}
{% endmacro %}

{% macro describe_query(sql) %}
    {{ return(adapter.dispatch('describe_query', 'wholesum')(sql)) }}
{% endmacro %}

{% macro duckdb__describe_query(sql) %}
    {% set columns = [] %}
    {% for row in run_query('describe select * from (' ~ sql ~ '\n) as model_query') %}
        {% do columns.append([row[0], row[1]]) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}

{% macro postgres__describe_query(sql) %}
    {% do execute_statement('create temporary view wholesum_probe as (' ~ sql ~ '\n)') %}
    {% set columns = describe_relation('pg_temp.wholesum_probe') %}
    {% do execute_statement('drop view pg_temp.wholesum_probe') %}
    {{ return(columns) }}
{% endmacro %}
