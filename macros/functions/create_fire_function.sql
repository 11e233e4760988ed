{# Creates fire_data.`name`. `columns` maps each result column to its type. Each of `parameters` is
   (name, type, default), and one whose default is none is passed by position. #}
{% macro create_fire_function(name, parameters, columns, body) %}
    create schema if not exists fire_data;
    {{ adapter.dispatch('create_fire_function', 'wholesum')(name, parameters, columns, body) }}
{% endmacro %}

{% macro duckdb__create_fire_function(name, parameters, columns, body) %}
    create or replace macro fire_data.{{ name }}(
        {% for parameter, _, default in parameters %}
            {{ parameter }}{{ ' := ' ~ default if default }}{{ ',' if not loop.last }}
        {% endfor %}
    ) as table {{ body }}
{% endmacro %}

{% macro postgres__create_fire_function(name, parameters, columns, body) %}
    create or replace function fire_data.{{ name }}(
        {% for parameter, type, default in parameters %}
            {{ parameter }} {{ type }}{{ ' default ' ~ default if default }}{{ ',' if not loop.last }}
        {% endfor %}
    ) returns table (
        {% for column, type in columns.items() %}{{ column }} {{ type }}{{ ',' if not loop.last }}{% endfor %}
    ) language sql stable as $body$ select {{ columns | join(', ') }} from ({{ body }}) as result $body$
{% endmacro %}
