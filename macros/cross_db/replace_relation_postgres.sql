{# The old relation is renamed, and all that is attached to it moves to the new one, in the caller's transaction. A view
   that this run rebuilds later reads the old relation until then, and `drop_retired_relations` drops that. #}
{% macro postgres__replace_relation(existing, relation, create_sql) %}
    {% set old_columns = describe_relation(existing) %}
    {% set oid = run_query('select cast(to_regclass(' ~ quote_literal(existing) ~ ') as oid)').rows[0][0] %}
    {% set backup = existing.incorporate(path={'identifier': existing.identifier[:40] ~ '__replaced_' ~ oid}) %}
    {% set attachments = run_query(get_postgres_attachments_sql(oid, existing, backup)) %}
    {% do execute_statement('alter table ' ~ existing ~ ' rename to ' ~ adapter.quote(backup.identifier)) %}
    {% do execute_statement(create_sql, 'main') %}
    {% set new_columns = describe_relation(relation) %}
    {% set removed = old_columns | map('first') | reject('in', new_columns | map('first') | list) | list %}
    {% set changed = old_columns | reject('in', new_columns) | map('first') | list %}
    {% set statements, misfits, deferred = [], [], [] %}
    {% for kind, name, columns, ddl in attachments %}
        {% set lost = fromjson(columns or '[]') | select('in', changed if kind == 'view' else removed) | list %}
        {% if ddl and not lost %}
            {% do statements.append(ddl) %}
        {% elif kind == 'view' and is_view_rebuilt(name) %}
            {% do deferred.append(name) %}
        {% elif name %}
            {% do misfits.append(kind ~ ' ' ~ name ~ (' uses ' ~ lost | join(', ') if lost else '')) %}
        {% endif %}
    {% endfor %}
    {% do raise_dependents_error(relation, misfits) %}
    {% if deferred %}
        {% do statements.append('comment on ' ~ existing.type ~ ' ' ~ backup ~ " is 'replaced by wholesum'") %}
    {% else %}
        {% do statements.append('drop ' ~ existing.type ~ ' ' ~ backup) %}
    {% endif %}
    {% do execute_statement(statements | join(';\n')) %}
{% endmacro %}

{# One row for each object attached to the relation: its kind, its name (null if it belongs to a column and goes with
   it), the columns that it uses, and the DDL that attaches it to the new relation (null if there is none). #}
{% macro get_postgres_attachments_sql(oid, relation, backup) %}
    {% set name, backup_name = quote_literal(relation), quote_literal(backup) %}
    with privileges as (
        select cast(null as name) as attname, (aclexplode(relacl)).* from pg_class where oid = {{ oid }}
        union all
        select attname, (aclexplode(attacl)).* from pg_attribute where attrelid = {{ oid }} and not attisdropped
    ),

    attachments (kind, name, object_id, column_name, ddl) as (
        select 'owner', null, cast(null as oid), cast(null as name), concat(
            format('alter table %s owner to %s', {{ name }}, cast(relowner as regrole)),
            case when relrowsecurity then ', enable row level security' end,
            case when relforcerowsecurity then ', force row level security' end,
            case when relkind = 'v' then ', set (' || array_to_string(reloptions, ', ') || ')' end
        )
        from pg_class where oid = {{ oid }}
        union all
        select 'grant', null, null, attname, format(
            'grant %s %s on %s to %s %s', privilege_type, '(' || quote_ident(attname) || ')', {{ name }},
            case when grantee = 0 then 'public' else cast(cast(grantee as regrole) as text) end,
            case when is_grantable then 'with grant option' end
        )
        from privileges
        union all
        select 'comment', null, null, attname, format(
            'comment on %s %s%s is %L', case when attname is null then '{{ relation.type }}' else 'column' end,
            {{ name }}, '.' || quote_ident(attname), description
        )
        from pg_description left join pg_attribute on attrelid = objoid and attnum = objsubid
        where objoid = {{ oid }} and classoid = cast('pg_class' as regclass)
        union all
        {# dbt names the indexes of the `indexes` config by an MD5 digest, and creates those again. #}
        select 'index', cast(cast(oid as regclass) as text), oid, null,
            format('drop index %s; %s', cast(oid as regclass), pg_get_indexdef(oid))
        from pg_index inner join pg_class on oid = indexrelid
        where indrelid = {{ oid }} and relname !~ '^[0-9a-f]{32}$' and oid not in (select conindid from pg_constraint)
        union all
        select 'constraint', conname, oid, null, format(
            'alter table %s drop constraint %2$I; alter table %3$s add constraint %2$I %4$s',
            case when conrelid = {{ oid }} then {{ backup_name }} else cast(cast(conrelid as regclass) as text) end,
            conname, cast(conrelid as regclass), pg_get_constraintdef(oid)
        )
        from pg_constraint
        {# The check constraints of a contract have generated names. #}
        where conrelid = {{ oid }} and not (contype = 'c' and conname ~ '_check[0-9]*$')
        union all
        select 'foreign key', conname, null, null, null from pg_constraint where confrelid = {{ oid }}
        union all
        select 'trigger', tgname, oid, null, pg_get_triggerdef(oid)
        from pg_trigger where tgrelid = {{ oid }} and not tgisinternal
        union all
        select 'policy', polname, pg_policy.oid, null, format(
            'create policy %I on %s as %s for %s to %s %s %s', polname, {{ name }}, permissive, cmd,
            (select string_agg(quote_ident(role), ', ') from unnest(roles) as role),
            'using (' || qual || ')', 'with check (' || with_check || ')'
        )
        from pg_policy inner join pg_policies on policyname = polname
        where polrelid = {{ oid }} and to_regclass(format('%I.%I', schemaname, tablename)) = polrelid
        union all
        select
            case when relkind = 'v' then 'view' else 'materialized view' end, nspname || '.' || relname,
            pg_rewrite.oid, null,
            case when relkind = 'v' then format(
                'create or replace view %I.%I %s as %s', nspname, relname,
                'with (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(ev_class)
            ) end
        from pg_rewrite
        inner join pg_class on pg_class.oid = ev_class
        inner join pg_namespace on pg_namespace.oid = relnamespace
        where ev_class != {{ oid }} and pg_rewrite.oid in (select objid from pg_depend where refobjid = {{ oid }})
    )

    select kind, name, (
        select cast(json_agg(attname order by attnum) as text) from pg_attribute
        where attrelid = {{ oid }} and (attname = column_name or attnum in (
            select refobjsubid from pg_depend where objid = object_id and refobjid = {{ oid }}
        ))
    ) as columns, ddl
    from attachments
{% endmacro %}
