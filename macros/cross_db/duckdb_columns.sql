{# dbt-duckdb reads every column of the database to list those of one relation, several times for each model. #}
{% macro duckdb__get_columns_in_relation(relation) -%}
    {% if relation.schema and load_cached_relation(relation) is none %}
        {{ return(dbt.duckdb__get_columns_in_relation(relation)) }}
    {% endif %}
    {% set columns = [] %}
    {% for name, type in describe_relation(relation) %}
        {% do columns.append(api.Column(name, type)) %}
    {% endfor %}
    {{ return(columns) }}
{%- endmacro %}
