{# For a table with rows for each build of an act. It computes only the stale builds (see `get_stale_builds_sql`), in
   steps of bounded size. A step replaces its builds' rows and records their checksums in one transaction, so memory is
   flat and a killed run resumes. The model restricts its inputs with the conditions in macros/law/build_steps.sql.

   Config `builds` says which builds the table contains:
     candidate   all of int_law__builds.
     reconciled  those that reconcile. Replaced builds stay until ig_act_build has switched readers over.
     published   those in ig_act_build, in one step.
   Config `long_text_columns` names the columns that are hashed only if `should_verify_long_text()`. #}
{% materialization incremental_by_build, default %}
    {% set relation = this.incorporate(type='table') %}
    {% set existing_relation = load_cached_relation(this) %}
    {% set build_scope = config.get('builds', 'candidate') %}
    {% set checksums = ref('int_law__checksums') %}
    {# The database name is left out, because a rebuild runs under another one. #}
    {% set sql_digest = local_md5(sql.replace(adapter.quote(this.database) ~ '.', '')) %}

    {% do begin_model(pre_hooks) %}
    {% call statement('prepare') %}
        create temporary table law_build_steps (
            build_id text, input_checksum decimal(38, 0), has_rows boolean, first_batch_id bigint, last_batch_id bigint,
            step_number bigint
        );
    {% endcall %}
    {% if existing_relation is none or should_full_refresh() or not is_sql_digest_recorded(checksums, sql_digest) %}
        {% do ensure_build_table(relation, sql, build_scope) %}
    {% endif %}
    {% set column_names = model.columns.keys() | list
        or adapter.get_columns_in_relation(relation) | map(attribute='name') | list %}

    {% set builds_sql = get_builds_sql(build_scope) %}
    {% call statement('main') %}
        {% if build_scope != 'reconciled' %}
            {{ delete_other_builds(relation, model.name, '(' ~ builds_sql ~ ')', checksums) }};
        {% endif %}
        insert into law_build_steps
        {{ get_stale_builds_sql(relation, column_names, builds_sql, sql_digest, checksums) }}
    {% endcall %}

    {% set steps = run_query(
        "select step_number, min(first_batch_id), max(last_batch_id), '''' || min(build_id) || '''',"
        ~ " '''' || max(build_id) || '''', bool_or(has_rows) from law_build_steps group by 1 order by 1"
    ).rows %}
    {% set has_deleted_keys = steps and (build_scope != 'reconciled' or steps | selectattr(5) | list) %}
    {# A recreated table lacks every stale build, so its steps share one transaction, which has no memory limit. #}
    {% set is_recreated = has_deleted_keys and retains_deleted_keys(relation) %}
    {% do recreate_without_stale_rows(relation) if is_recreated %}
    {% set previous_memory_limit = limit_step_memory() if steps and build_scope != 'published' and not is_recreated %}
    {% for step in steps %}
        {% call statement('step') %}
            {{ set_law_planner_options() }}
            {{ analyze_relation('law_build_steps') ~ ';' if loop.first }}
            {{ define_build_step(step[:5]) }}
            {% if step[5] %}
                delete from {{ relation }} where {{ in_build_step('build_id') }};
            {% endif %}
            delete from {{ checksums }} where model_name = '{{ model.name }}' and {{ in_build_step('build_id') }};
            {{ insert_step_rows(relation, sql, get_record_step_sql(column_names, sql_digest, checksums)) }}
        {% endcall %}
        {% if not is_recreated and not loop.last and loop.index is divisibleby get_steps_per_commit() %}
            {% do adapter.commit() %}
            {% do assert_run_lock() %}
        {% endif %}
    {% endfor %}

    {% do execute_statement('drop table law_build_steps') %}
    {% set result = commit_model(existing_relation, relation, post_hooks) %}
    {% if previous_memory_limit %}
        {# In DuckDB 0.8, `reset` changes the setting and leaves the limit. #}
        {% do run_query("set memory_limit = '" ~ previous_memory_limit ~ "'") %}
    {% endif %}
    {{ return(result) }}
{% endmaterialization %}
