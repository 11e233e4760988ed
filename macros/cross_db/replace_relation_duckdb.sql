{# DuckDB keeps the views on a dropped relation, but not its indexes. #}
{% macro duckdb__replace_relation(existing, relation, create_sql) %}
    {% set old_columns = describe_relation(existing) %}
    {% set indexes = list_duckdb_indexes(existing) if existing.is_table else [] %}
    {% do execute_statement('drop ' ~ existing.type ~ ' ' ~ existing ~ ';\n' ~ create_sql, 'main') %}
    {% set new_columns = describe_relation(relation) %}
    {% set removed = old_columns | map('first') | reject('in', new_columns | map('first') | list) | list %}
    {% set views = list_duckdb_dependent_views(relation) if new_columns != old_columns else [] %}
    {% set misfits = [] %}
    {% for dependent in indexes + views %}
        {% for column in removed if contains_identifier(dependent.sql, column) %}
            {% do misfits.append(dependent.kind ~ ' ' ~ dependent.name ~ ' uses ' ~ column) %}
        {% endfor %}
    {% endfor %}
    {% do raise_dependents_error(relation, misfits) %}
    {# A view stores its column types, and fails once they differ, so it is created again. #}
    {% for dependent in indexes + views %}
        {% call statement() %}
            set search_path = {{ quote_literal(adapter.quote(dependent.schema)) }};
            {{ dependent.sql }}
            ; set search_path = 'main'
        {% endcall %}
    {% endfor %}
{% endmacro %}

{% macro list_duckdb_indexes(relation) %}
    {% set query %}
        select 'index' as kind, schema_name as schema, index_name as name, is_unique, sql from duckdb_indexes()
        where database_name = current_database() and schema_name = {{ quote_literal(relation.schema) }}
            and table_name = {{ quote_literal(relation.identifier) }} and sql is not null
    {% endset %}
    {{ return(run_query(query).rows | list) }}
{% endmacro %}

{% macro contains_identifier(sql, identifier) %}
    {{ return(modules.re.search('(?i)(?<!\\w)' ~ modules.re.escape(identifier) ~ '(?!\\w)', sql) is not none) }}
{% endmacro %}

{# DuckDB 0.8 records no dependencies of views, so their SQL is searched. It starts with the name that the view had when
   it was created, which dbt then changes. #}
{% macro list_duckdb_views() %}
    {% set gap, name = '(?:\\s|--[^\\n]*\\n|/\\*.*?\\*/)', '(?:"(?:[^"]|"")*"|\\w+)' %}
    {% set header = '(?is)^' ~ gap ~ '*create(?:' ~ gap ~ '+\\w+)*?' ~ gap ~ '+view' ~ gap
        ~ '*(?:if\\s+not\\s+exists\\s*)?' ~ name ~ '(?:\\s*\\.\\s*' ~ name ~ ')*' %}
    {% set views = [] %}
    {% for schema, view, sql in run_query(
        'select schema_name, view_name, sql from duckdb_views()'
        ~ " where not internal and database_name = current_database() and sql != ''"
    ) %}
        {% set body = modules.re.sub(header, '', sql) %}
        {% do views.append({
            'kind': 'view', 'schema': schema, 'identifier': view, 'name': schema ~ '.' ~ view, 'body': body,
            'sql': 'create or replace view "' ~ view | replace('"', '""') ~ '" ' ~ body,
        }) %}
    {% endfor %}
    {{ return(views) }}
{% endmacro %}

{% macro reads_relation(view, relation) %}
    {{ return(
        contains_identifier(view.body, relation.identifier)
        and (view.schema == relation.schema or contains_identifier(view.body, relation.schema))
        and view.name != relation.schema ~ '.' ~ relation.identifier
    ) }}
{% endmacro %}

{# Direct and indirect dependents, each after the views that it reads, without those that this run rebuilds. #}
{% macro list_duckdb_dependent_views(relation) %}
    {% set views, dependents, state = list_duckdb_views(), [], namespace(parents=[relation]) %}
    {% for _ in views if state.parents %}
        {% set children = [] %}
        {% for view in views %}
            {% for parent in state.parents
                if view not in children and reads_relation(view, parent) and not is_view_rebuilt(view.name) %}
                {% do children.append(view) %}
                {% do dependents.remove(view) if view in dependents %}
                {% do dependents.append(view) %}
            {% endfor %}
        {% endfor %}
        {% set state.parents = children %}
    {% endfor %}
    {{ return(dependents) }}
{% endmacro %}
