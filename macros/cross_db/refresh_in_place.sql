{# These return false, having changed nothing, if the table has to be replaced. #}
{% macro postgres__refresh_in_place(existing, sql, strategy) %}
    {% if not has_model_columns(existing, sql) %}
        {{ return(false) }}
    {% endif %}
    {% do refresh_constraints(existing) %}
    {% set columns = get_quoted_csv(describe_relation(existing) | map('first')) %}
    {% if strategy == 'sync_rows' %}
        {% do execute_statement(get_sync_rows_sql(existing, columns, sql), 'main') %}
    {% else %}
        {# `truncate` leaves no dead rows, but blocks readers until the commit. #}
        {% call statement('main') %}
            {{ 'truncate' if strategy == 'truncate' else 'delete from' }} {{ existing }};
            insert into {{ existing }} ({{ columns }}) select {{ columns }} from ({{ sql }}
            ) as model_query
        {% endcall %}
    {% endif %}
    {{ return(true) }}
{% endmacro %}

{# DuckDB 0.8 does not reuse the space of deleted rows, and a unique index rejects a key that is deleted and inserted in
   one transaction. #}
{% macro duckdb__refresh_in_place(existing, sql, strategy) %}
    {% if strategy != 'sync_rows' or should_full_refresh() or not has_model_columns(existing, sql)
        or list_duckdb_indexes(existing) | selectattr('is_unique') | list %}
        {{ return(false) }}
    {% endif %}
    {% set columns = get_quoted_csv(describe_relation(existing) | map('first')) %}
    {% do execute_statement(get_sync_rows_sql(existing, columns, sql), 'main') %}
    {{ return(true) }}
{% endmacro %}

{# Rows are counted, because `except all` ignores duplicates on DuckDB 0.8. #}
{% macro get_sync_rows_sql(relation, columns, sql) %}
    {% set unique_key = config.get('unique_key') or columns %}
    {% set key -%}
        concat_ws('|', {{ unique_key if unique_key is string else unique_key | join(', ') }})
    {%- endset %}
    delete from {{ relation }} where {{ key }} in (
        select {{ key }} from (
            select {{ columns }}, 1 as row_delta from {{ relation }}
            union all
            select {{ columns }}, -1 as row_delta from ({{ sql }}) as new_rows
        ) as both_sides
        group by {{ columns }}
        having sum(row_delta) != 0
    );
    insert into {{ relation }} ({{ columns }})
    select {{ columns }} from (select *, {{ key }} as row_key from ({{ sql }}) as unkeyed) as new_rows
    where not exists (
        select 1 from (select {{ key }} as row_key from {{ relation }}) as kept where kept.row_key = new_rows.row_key
    )
{% endmacro %}

{% macro refresh_constraints(existing) %}
    {% if should_full_refresh() and config.get('contract').enforced %}
        {% do adapter.dispatch('refresh_constraints', 'wholesum')(existing) %}
    {% endif %}
{% endmacro %}

{# DuckDB 0.8 cannot alter check constraints. #}
{% macro duckdb__refresh_constraints(existing) %}{% endmacro %}

{# A temporary table with the same name gets the same constraint names. The old rows are about to be replaced, so they
   are not validated. #}
{% macro postgres__refresh_constraints(existing) %}
    {% set probe = 'pg_temp.' ~ adapter.quote(existing.identifier) %}
    {% do execute_statement('create table ' ~ probe ~ ' ' ~ get_table_columns_and_constraints()) %}
    {% set query %}
        with relations as (
            select
                cast({{ quote_literal(existing) }} as regclass) as old_id,
                cast({{ quote_literal(probe) }} as regclass) as new_id
        )
        select format(
            'drop constraint if exists %1$I, add constraint %1$I %2$s not valid', conname, pg_get_constraintdef(new.oid)
        )
        from relations, pg_constraint as new
        where conrelid = new_id and contype = 'c' and pg_get_constraintdef(new.oid) not in (
            select replace(pg_get_constraintdef(oid), ' NOT VALID', '') from pg_constraint where conrelid = old_id
        )
        union all
        select format('alter %I %s not null', attname, case when new.attnotnull then 'set' else 'drop' end)
        from relations, pg_attribute as old inner join pg_attribute as new using (attname)
        where old.attrelid = old_id and new.attrelid = new_id and old.attnotnull != new.attnotnull
    {% endset %}
    {% for row in run_query(query) %}
        {% do execute_statement('alter table ' ~ existing ~ ' ' ~ row[0]) %}
    {% endfor %}
    {% do execute_statement('drop table ' ~ probe) %}
{% endmacro %}

{% macro duckdb__redefine_view(relation, sql) %}
    {% do replace_relation(relation, relation, get_create_view_as_sql(relation, sql)) %}
{% endmacro %}

{# An unchanged view is left alone, because redefining it waits for every reader's open transaction. #}
{% macro postgres__redefine_view(relation, sql) %}
    {% set create_sql = get_create_view_as_sql(relation, sql) %}
    {% do execute_statement('create temporary view wholesum_probe as (' ~ sql ~ '\n)', 'main') %}
    {% set query %}
        select
            pg_get_viewdef(oid) = pg_get_viewdef(cast('pg_temp.wholesum_probe' as regclass)),
            array_to_string(reloptions, ', ')
        from pg_class where oid = cast({{ quote_literal(relation) }} as regclass)
    {% endset %}
    {% set is_unchanged, options = run_query(query).rows[0] %}
    {% do execute_statement('drop view pg_temp.wholesum_probe') %}
    {% if not is_unchanged %}
        {% set old_columns = describe_relation(relation) %}
        {% if describe_query(sql)[:old_columns | length] == old_columns %}
            {% call statement('main') %}
                create or replace view {{ relation }} {{ 'with (' ~ options ~ ')' if options }} as ({{ sql }}
                )
            {% endcall %}
        {% else %}
            {% do replace_relation(relation, relation, create_sql) %}
        {% endif %}
    {% endif %}
{% endmacro %}
