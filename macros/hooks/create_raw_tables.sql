{# Lets `dbt build` pass before anything has landed. #}
{% macro create_raw_tables() %}
    {% if get_missing_raw_tables_sql() | trim %}
        {% do adapter.dispatch('lock_raw_tables', 'wholesum')() %}
        {% set ddl = get_missing_raw_tables_sql() | trim %}
        {% do execute_statement(ddl or 'select 1') %}
        {% do adapter.commit() %}
    {% endif %}
{% endmacro %}

{% macro duckdb__lock_raw_tables() %}{% endmacro %}

{# The run lock is one of the raw tables, so it cannot serialize their creation. #}
{% macro postgres__lock_raw_tables() %}
    {% do execute_statement("select pg_advisory_xact_lock(hashtext('raw_landing.run_lock'))") %}
{% endmacro %}

{# A dataset's source has such a loader too, but is declared under models/datasets. #}
{% macro list_raw_tables() %}
    {% set tables = [] %}
    {% for table in graph.sources.values() if table.package_name == 'wholesum'
        and table.loader.startswith('wholesum') and table.fqn[1] == 'staging' and table.schema.startswith('raw_') %}
        {% do tables.append(table) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro get_missing_raw_tables_sql() %}
    {% set existing = {} %}
    {% for name, columns in run_query(
        "select table_schema || '.' || table_name, string_agg(column_name, ',')"
        ~ " from information_schema.columns where table_schema like 'raw%' group by 1"
    ) %}
        {% do existing.update({name: columns.split(',')}) %}
    {% endfor %}
    {% for table in list_raw_tables() %}
        {% set name = table.schema ~ '.' ~ table.identifier %}
        {% if name not in existing %}
            create schema if not exists {{ table.schema }};
            create table {{ name }} (
                {% for column in table.columns.values() %}
                    {{ adapter.quote(column.name) }} {{ column.data_type }}{{ ',' if not loop.last }}
                {% endfor %}
            );
        {% else %}
            {% for column in table.columns.values() if column.name not in existing[name] %}
                alter table {{ name }} add column {{ adapter.quote(column.name) }} {{ column.data_type }};
            {% endfor %}
        {% endif %}
    {% endfor %}
{% endmacro %}
