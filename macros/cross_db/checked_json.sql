{# The text unchanged (or `result`), or an error if it is not JSON. A check constraint would not do: DuckDB 0.8 cannot
   open a file again whose constraints use its JSON extension. #}
{% macro checked_json(expression, result=none) -%}
    case when cast({{ expression }} as json) is not null then {{ result or expression }} end
{%- endmacro %}
