{# A text or a date as JSON text: quoted and escaped, or `null`. #}
{% macro json_scalar(expression) -%}
    coalesce(cast(to_json(cast({{ expression }} as text)) as text), 'null')
{%- endmacro %}
