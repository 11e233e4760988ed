{# Serializes dbt runs. DuckDB's file lock already does. On PostgreSQL the lock is a row in raw_landing.run_lock: dbt
   keeps no connection open for a whole run, and a session lock would outlive its client behind a pooler. #}
{% macro acquire_run_lock() %}
    {% do adapter.dispatch('acquire_run_lock', 'wholesum')() %}
{% endmacro %}

{% macro assert_run_lock() %}
    {% do adapter.dispatch('assert_run_lock', 'wholesum')() %}
{% endmacro %}

{% macro release_run_lock() %}
    {% if execute %}
        {% do execute_statement(
            'delete from raw_landing.run_lock where invocation_id = ' ~ quote_literal(invocation_id)
        ) %}
        {% do adapter.commit() %}
    {% endif %}
{% endmacro %}

{% macro duckdb__acquire_run_lock() %}{% endmacro %}

{# Begins the transaction, as on PostgreSQL. #}
{% macro duckdb__assert_run_lock() %}
    {% do execute_statement('select 1') %}
{% endmacro %}

{# A killed run leaves its row. The row has expired once no backend with that run's role and application name has been
   in a transaction for `run_lock_expiry_seconds`. A row with this run's WHOLESUM_DBT_LOCK_OWNER expires at once: the
   command line sets that variable only while it holds the home's writer lock. #}
{% macro postgres__acquire_run_lock() %}
    {% set poll_seconds, state = 0.25, namespace(holder=none, idle_seconds=0) %}
    {% set owner = quote_literal(env_var('WHOLESUM_DBT_LOCK_OWNER', '') or invocation_id) %}
    {% for attempt in range(100000) %}
        {% set expired_id = state.holder if state.idle_seconds >= var('run_lock_expiry_seconds') else '' %}
        {% call statement('run_lock', fetch_result=true) %}
            set transaction isolation level read committed;
            select set_config('wholesum.application_name', current_setting('application_name'), true);
            set local application_name = 'wholesum run lock';
            select pg_sleep({{ poll_seconds if attempt else 0 }});
            select pg_advisory_xact_lock(hashtext('raw_landing.run_lock'));
            delete from raw_landing.run_lock
            where invocation_id = {{ quote_literal(expired_id) }} or owner = {{ owner }};
            insert into raw_landing.run_lock (invocation_id, owner, role_name, application_name, acquired_at)
            select
                {{ quote_literal(invocation_id) }}, {{ owner }}, session_user,
                current_setting('wholesum.application_name'), now()
            where not exists (select 1 from raw_landing.run_lock);
            select invocation_id, role_name, exists (
                select 1 from pg_stat_activity as activity inner join pg_locks using (pid)
                where activity.datname = current_database() and activity.usename = run_lock.role_name
                    and activity.application_name = run_lock.application_name
            ) as is_active
            from raw_landing.run_lock
        {% endcall %}
        {% do adapter.commit() %}
        {% for holder, role_name, is_active in load_result('run_lock').table %}
            {% if holder == invocation_id %}
                {% do refresh_relation_cache() %}
                {{ return(none) }}
            {% elif holder != state.holder %}
                {% do log('Waiting for dbt run ' ~ holder ~ ' of role ' ~ role_name ~ ' to finish.', info=true) %}
            {% endif %}
            {% set is_idle = not is_active and holder == state.holder %}
            {% set state.idle_seconds = state.idle_seconds + poll_seconds if is_idle else 0 %}
            {% set state.holder = holder %}
        {% endfor %}
    {% endfor %}
    {% do abort_run('Timed out waiting for dbt run ' ~ state.holder ~ ' to finish.') %}
{% endmacro %}

{# `for share` keeps the row until the model commits, so a run that lost the lock cannot write beside its successor.
   The timeout is for a reader's open transaction, which blocks DDL, and with it every later reader. #}
{% macro postgres__assert_run_lock() %}
    {% set timeout_seconds = env_var('WHOLESUM_DBT_LOCK_WAIT_SECONDS', '60') | float %}
    {% call statement('run_lock', fetch_result=true) %}
        set local lock_timeout = {{ [1, (timeout_seconds * 1000) | int] | max }};
        select 1 from raw_landing.run_lock where invocation_id = {{ quote_literal(invocation_id) }} for share
    {% endcall %}
    {% if not load_result('run_lock').table.rows %}
        {% do exceptions.raise_compiler_error(
            'This run does not hold raw_landing.run_lock: its on-run-start hook failed, or it was idle for more than'
            ~ ' run_lock_expiry_seconds=' ~ var('run_lock_expiry_seconds') ~ ' and another run took over. Build again.'
        ) %}
    {% endif %}
{% endmacro %}

{# dbt lists the relations before on-run-start, so the list lacks what the previous holder of the lock did since. #}
{% macro refresh_relation_cache() %}
    {% set types = {} %}
    {% for schema, identifier, type in run_query(
        "select schemaname, tablename, 'table' from pg_tables"
        ~ " union all select schemaname, viewname, 'view' from pg_views"
    ) %}
        {% do types.update({(schema, identifier): type}) %}
    {% endfor %}
    {% for node in graph.nodes.values() if node.resource_type in ('model', 'seed', 'snapshot')
        and node.config.materialized != 'ephemeral' %}
        {% set type = types.get((node.schema, node.alias)) %}
        {% set cached = adapter.get_relation(node.database, node.schema, node.alias) %}
        {% if (cached.type if cached else none) != type %}
            {% do adapter.cache_dropped(cached) if cached %}
            {% do adapter.cache_added(api.Relation.create(node.database, node.schema, node.alias, type)) if type %}
        {% endif %}
    {% endfor %}
{% endmacro %}
