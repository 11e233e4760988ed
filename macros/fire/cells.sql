{# Spreadsheets pad cells, change letter case and translate booleans. These macros normalize such cells. #}

{% macro trim_cell(text) -%}
    trim({{ text }}, '{{ " \t\r\n\xa0" }}')
{%- endmacro %}

{# The apostrophe is the one that `fire suggest` writes to keep a label from running as a formula. #}
{% macro parse_text_cell(cell) -%}
    {%- set normalized = adapter.dispatch('normalize_to_nfc', 'wholesum')(trim_cell(cell)) -%}
    nullif(regexp_replace({{ normalized }}, '^''([=+@-])', '\1'), '')
{%- endmacro %}

{% macro default__normalize_to_nfc(text) -%}
    normalize({{ text }})
{%- endmacro %}

{% macro duckdb__normalize_to_nfc(text) -%}
    nfc_normalize({{ text }})
{%- endmacro %}

{# Under the C locale, PostgreSQL's lower() does not change the Norwegian letters. #}
{% macro normalize_key(text) -%}
    lower(translate({{ trim_cell(text) }}, 'ÆØÅ' || chr(160), 'æøå '))
{%- endmacro %}

{% macro parse_code_cell(cell) -%}
    nullif(lower({{ trim_cell(cell) }}), '')
{%- endmacro %}

{% macro parse_list_cell(cell) -%}
    nullif(trim(regexp_replace(lower({{ cell }}), '[^a-z0-9_]+', ',', 'g'), ','), '')
{%- endmacro %}

{% macro parse_boolean_cell(cell) -%}
    case
        when {{ parse_code_cell(cell) }} in ('true', 'sann', 'yes', 'ja', 'y', '1') then true
        when coalesce({{ parse_code_cell(cell) }}, 'false') in ('false', 'usann', 'no', 'nei', 'n', '0') then false
    end
{%- endmacro %}

{% macro parse_number_cell(cell) -%}
    {%- set translated = "translate(" ~ cell ~ ", ',−' || chr(160) || chr(8239), '.-  ')" -%}
    {%- set digits = "regexp_replace(" ~ translated ~ ", '\\s', '', 'g')" -%}
    case when {{ digits }} ~ '^[+-]?[0-9]{1,13}(\.[0-9]+)?$' then cast({{ digits }} as decimal(18, 4)) end
{%- endmacro %}

{% macro pad_code(code, width) -%}
    case
        when {{ code }} ~ '^[0-9]+$' and length({{ code }}) < {{ width }} then lpad({{ code }}, {{ width }}, '0')
        else {{ code }}
    end
{%- endmacro %}

{% macro format_figure(number) -%}
    rtrim(rtrim(cast(cast({{ number }} as decimal(24, 4)) as text), '0'), '.')
{%- endmacro %}
