{# The relations in the variable `retired_relations` that no node or source of the project uses. #}
{% macro list_retired_relations() %}
    {% set used = [] %}
    {% for node in graph.nodes.values() if node.config.get('materialized') != 'ephemeral' %}
        {% do used.append(node.schema ~ '.' ~ node.alias) %}
    {% endfor %}
    {% for table in graph.sources.values() %}
        {% do used.append(table.schema ~ '.' ~ table.identifier) %}
    {% endfor %}
    {{ return(var('retired_relations') | reject('in', used) | list) }}
{% endmacro %}

{# A relation stays for as long as a view or a reader's open transaction uses it. #}
{% macro drop_retired_relations() %}
    {% if flags.WHICH in ('build', 'run') %}
        {% set names = list_retired_relations() | reject('in', list_dataset_relations()) | list %}
        {% do adapter.dispatch('drop_unread_relations', 'wholesum')(names) %}
    {% endif %}
{% endmacro %}

{% macro postgres__drop_unread_relations(names) %}
    {% do assert_run_lock() %}
    {% call statement() %}
        set local lock_timeout = '1s';
        do $$
        declare
            retired record;
        begin
            {# Views go first, the newest first, as a view is usually newer than what it reads. #}
            for retired in
                select cast(pg_class.oid as regclass) as name, relkind
                from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
                where relkind in ('r', 'v') and pg_has_role(relowner, 'usage') and (
                    nspname || '.' || relname in ('{{ names | join("', '") }}')
                    or relname like '%\_\_replaced\_%' and obj_description(pg_class.oid) = 'replaced by wholesum'
                )
                order by relkind desc, pg_class.oid desc
            loop
                begin
                    execute format(
                        'drop %s %s', case when retired.relkind = 'v' then 'view' else 'table' end, retired.name
                    );
                exception when dependent_objects_still_exist or lock_not_available then
                    null;
                end;
            end loop;
        end
        $$
    {% endcall %}
    {% do adapter.commit() %}
{% endmacro %}

{% macro duckdb__drop_unread_relations(names) %}
    {% set query %}
        select table_schema as schema, table_name as identifier, table_type from information_schema.tables
        where table_catalog = current_database() and table_schema || '.' || table_name in ('{{ names | join("', '") }}')
    {% endset %}
    {% set retired = run_query(query).rows | list %}
    {% set views = list_duckdb_views() if retired else [] %}
    {# Each pass drops the relations that only the views dropped before them read. #}
    {% for _ in range(retired | length) %}
        {% for relation in retired | list %}
            {% for view in views if reads_relation(view, relation) %}
            {% else %}
                {% set name = relation.schema ~ '.' ~ relation.identifier %}
                {% do execute_statement('drop ' ~ ('view ' if relation.table_type == 'VIEW' else 'table ') ~ name) %}
                {% do adapter.commit() %}
                {% do retired.remove(relation) %}
                {% for view in views | selectattr('name', 'eq', name) | list %}
                    {% do views.remove(view) %}
                {% endfor %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
{% endmacro %}
