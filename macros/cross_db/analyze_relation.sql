{% macro analyze_relation(relation) -%}
    {{ adapter.dispatch('analyze_relation', 'wholesum')(relation) }}
{%- endmacro %}

{% macro duckdb__analyze_relation(relation) -%}
{%- endmacro %}

{# PostgreSQL has no statistics for a table that was just written, and would plan the next query badly. #}
{% macro postgres__analyze_relation(relation) %}
    set local default_statistics_target = 10;
    analyze {{ relation }}
{% endmacro %}
