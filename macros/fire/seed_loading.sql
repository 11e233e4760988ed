{# dbt reads a seed only as it would write one. The fire catalogs are edited in spreadsheets, so they are read here:
   any usual separator, header case and column order, with title rows and empty rows left out. Every cell is text. #}
{% macro load_agate_table() %}
    {% if 'fire' not in model.fqn %}
        {{ return(builtins.load_agate_table()) }}
    {% endif %}
    {% set path = model.root_path ~ '/' ~ model.original_file_path %}
    {% set expected_columns = model.columns | reject('eq', 'line_number') | list %}
    {# Jinja cannot import agate, so the CSV reader and the text type come from a query's result. #}
    {% set template_table = run_query("select 'text' as line") %}
    {% set text_type = template_table.column_types %}
    {% set lines = template_table.from_csv(
        path, ['line'], text_type, header=false, encoding='utf-8-sig', delimiter='\x1f', quoting=3
    ).columns[0].values() %}
    {% set header = namespace(index=none) %}
    {% for line in lines[:20] if header.index is none %}
        {% for separator in ',;\t|' %}
            {% set names = (line or '').lower().replace('"', '').split(separator) | map('trim') | list %}
            {% if expected_columns | select('in', names) | list == expected_columns %}
                {% set header.index = lines.index(line) %}
                {% set header.separator = separator %}
                {% set header.names = names %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% if header.index is none %}
        {% do exceptions.raise_compiler_error(
            model.original_file_path ~ ' has no header row with the columns ' ~ expected_columns | join(', ') ~ '.'
        ) %}
    {% endif %}
    {# Extra columns catch a row with too many cells, which agate would report with no file or line. #}
    {% set width = header.names | length %}
    {% set table = template_table.from_csv(
        path, range(width + 3) | map('string') | list, text_type * (width + 3), header=false,
        skip_lines=header.index + 1, encoding='utf-8-sig', delimiter=header.separator, skipinitialspace=true
    ) %}
    {% set names = [] %}
    {% for name in header.names %}
        {% do names.append(name if name in expected_columns else 'unused') %}
    {% endfor %}
    {% set rows = [] %}
    {% for row in table.rows %}
        {% set cells, line_number = row.values(), header.index + 1 + loop.index %}
        {% if cells[width:] | select | join | trim %}
            {% do exceptions.raise_compiler_error(
                'Line ' ~ line_number ~ ' of ' ~ model.original_file_path ~ ' has more cells than the header.'
                ~ ' Put quotes around text that holds the separator.'
            ) %}
        {% elif cells | select | join | trim %}
            {% do rows.append(dict(zip(names, cells), line_number=line_number | string)) %}
        {% endif %}
    {% endfor %}
    {% set columns = model.columns | list %}
    {% set records = rows or [dict.fromkeys(columns, '')] %}
    {% set all_rows = template_table.from_object(records, column_types=text_type * (records[0] | length)) %}
    {{ return(all_rows.select(columns).limit(rows | length)) }}
{% endmacro %}

{# dbt's own loader calls a macro and binds a parameter for each cell, which takes seconds for the bundled seeds. #}
{% macro load_csv_rows(model, agate_table) %}
    {% if 'fire' not in model.fqn and model.name not in ('act_types', 'act_names') %}
        {{ return(adapter.dispatch('load_csv_rows', 'dbt')(model, agate_table)) }}
    {% endif %}
    {% set sql %}
        insert into {{ this }} ({{ agate_table.column_names | join(', ') }}) values
        {% for row in agate_table.rows -%}
            ('{{ row | map('default', '', true) | map('replace', "'", "''") | join("', '") }}')
            {{- ',' if not loop.last }}
        {% endfor %}
    {% endset %}
    {% if agate_table.rows %}
        {% do adapter.add_query(sql ~ '; ' ~ analyze_relation(this), abridge_sql_log=true) %}
    {% endif %}
    {{ return(sql) }}
{% endmacro %}
