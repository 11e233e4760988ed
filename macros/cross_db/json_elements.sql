{# For the select list: one row for each element of the JSON array in `text`, or under `key` of the object in it. #}
{% macro json_elements(text, key=none) -%}
    {{ adapter.dispatch('json_elements', 'wholesum')(text, key) }}
{%- endmacro %}

{% macro duckdb__json_elements(text, key) -%}
    unnest(from_json({{ "json_extract(" ~ text ~ ", '" ~ key ~ "')" if key else text }}, '["JSON"]'))
{%- endmacro %}

{% macro postgres__json_elements(text, key) -%}
    json_array_elements(cast({{ text }} as json){{ " -> '" ~ key ~ "'" if key }})
{%- endmacro %}
