{# An aggregate: strings in byte order, joined by commas. #}
{% macro sorted_concat(expression) -%}
    {{ adapter.dispatch('sorted_concat', 'wholesum')(expression) }}
{%- endmacro %}

{# DuckDB's `string_agg(... order by ...)` allocates a buffer for each group. #}
{% macro duckdb__sorted_concat(expression) -%}
    list_aggr(list_sort(list({{ expression }})), 'string_agg')
{%- endmacro %}

{% macro postgres__sorted_concat(expression) -%}
    string_agg({{ expression }}, ',' order by ({{ expression }}) collate "C")
{%- endmacro %}
