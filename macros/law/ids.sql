{# A short id from a natural key, the same on both databases and after a rebuild. #}
{% macro get_law_id(expression) -%}
    substr(md5({{ expression }}), 1, 20)
{%- endmacro %}

{# The natural key of a publication. The codice alone is not one: thousands have been used twice. #}
{% macro get_publication_key(gu_date, codice) -%}
    cast({{ gu_date }} as text) || '_' || {{ codice }}
{%- endmacro %}
