{# The conditions with which an `incremental_by_build` model restricts its inputs to the current step. Outside `dbt run`
   and `dbt build` they are `true`, so the output of `dbt compile` runs by itself. #}
{% macro in_build_step(build_id) -%}
    {%- if flags.WHICH in ('build', 'run') -%}
        {{ build_id }} in (select steps.build_id from law_build_steps as steps where steps.step_number = {{
            get_session_constant('law_step_number')
        }})
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}

{# `bounded_column` is batch_id or build_id. DuckDB skips the text of other acts only for a constant range. #}
{% macro in_step_range(expression, bounded_column) -%}
    {%- if flags.WHICH in ('build', 'run') -%}
        {{ expression }} between {{ get_session_constant('law_step_first_' ~ bounded_column) }} and {{
            get_session_constant('law_step_last_' ~ bounded_column)
        }}
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}

{# Defines what those conditions read. `literals` are the step number, and the first and last batch_id and build_id. #}
{% macro define_build_step(literals) %}
    {% for name in ['number', 'first_batch_id', 'last_batch_id', 'first_build_id', 'last_build_id'] %}
        {{ define_session_constant(
            'law_step_' ~ name, literals[loop.index0], 'text' if name.endswith('build_id') else 'bigint'
        ) }};
    {% endfor %}
{% endmacro %}

{# The builds of `build_scope`, each with a checksum of its inputs, its range of batches and its size in bytes. #}
{% macro get_builds_sql(build_scope) %}
    {% if build_scope == 'published' %}
        {% set columns = [] %}
        {% for name in ['ig_act', 'ig_act_build'] %}
            {% for column in get_law_model(name).columns if column not in ('run_id', 'verified_to') %}
                {% do columns.append(name ~ '.' ~ column) %}
            {% endfor %}
        {% endfor %}
        select
            build_id,
            cast({{ hash_columns(columns) }} as decimal(38, 0)) as input_checksum,
            0 as first_batch_id,
            0 as last_batch_id,
            0 as estimated_bytes
        from {{ ref('ig_act_build') }}
        inner join {{ ref('ig_act') }} on ig_act_build.act_id = ig_act.act_id
    {% else %}
        select build_id, input_checksum, first_batch_id, last_batch_id, estimated_bytes
        from {{ ref('int_law__builds') }}
        {% if build_scope == 'reconciled' %}
            where build_id in (select build_id from {{ ref('int_law__reconciliations') }} where is_valid)
        {% endif %}
    {% endif %}
{% endmacro %}

{# The rows of law_build_steps. A build is stale unless int_law__checksums shows that its rows are unchanged, and that
   they came from this SQL, these inputs and the present rows of every `incremental_by_build` ancestor. #}
{% macro get_stale_builds_sql(relation, column_names, builds_sql, sql_digest, checksums) %}
    {% set verify_long_text = config.get('long_text_columns') and should_verify_long_text() %}
    with ancestors as (
        select build_id, sum({{ hash_columns(['model_name', 'invocation_id']) }}) as checksum
        from {{ checksums }}
        where model_name in ('{{ get_by_build_ancestors(model) | join("', '") }}')
        group by build_id
    ),

    actual as ({{ get_checksums_sql(relation, column_names, model.config, verify_long_text) }}),

    recorded as (
        select * from {{ checksums }}
        where model_name = '{{ model.name }}' and sql_digest = '{{ sql_digest }}' and {{ not should_full_refresh() }}
    ),

    builds as (
        select
            builds.build_id,
            cast(builds.input_checksum + coalesce(ancestors.checksum, 0) as decimal(38, 0)) as input_checksum,
            builds.first_batch_id,
            builds.last_batch_id,
            builds.estimated_bytes,
            coalesce(actual.row_count, 0) as row_count,
            coalesce(actual.checksum, 0) as checksum,
            coalesce(actual.long_text_checksum, 0) as long_text_checksum
        from ({{ builds_sql }}) as builds
        left join ancestors on builds.build_id = ancestors.build_id
        left join actual on builds.build_id = actual.build_id
    )

    select
        build_id,
        input_checksum,
        row_count > 0 as has_rows,
        first_batch_id,
        last_batch_id,
        floor(sum(estimated_bytes) over (order by last_batch_id, build_id) / {{ var('law_step_bytes') }}) as step_number
    from builds
    where not exists (
        select 1 from recorded
        where
            recorded.build_id = builds.build_id and recorded.input_checksum = builds.input_checksum
            and recorded.row_count = builds.row_count and recorded.checksum = builds.checksum
            {{ 'and recorded.long_text_checksum = builds.long_text_checksum' if verify_long_text }}
    )
{% endmacro %}

{% macro get_by_build_ancestors(node) %}
    {% set ancestor_ids = node.depends_on.nodes | list %}
    {% set names = [] %}
    {# The list grows during the loop, which makes this a breadth-first search. #}
    {% for id in ancestor_ids if id in graph.nodes %}
        {% set ancestor = graph.nodes[id] %}
        {% do ancestor_ids.extend(ancestor.depends_on.get('nodes', []) | reject('in', ancestor_ids) | list) %}
        {% do names.append(ancestor.name) if ancestor.config.materialized == 'incremental_by_build' %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}

{# Records the checksums of law_step_rows. A build that gives no rows is recorded too. #}
{% macro get_record_step_sql(column_names, sql_digest, checksums) %}
    insert into {{ checksums }} (
        model_name, build_id, sql_digest, input_checksum, invocation_id, row_count, checksum, long_text_checksum
    )
    select
        '{{ model.name }}',
        steps.build_id,
        '{{ sql_digest }}',
        steps.input_checksum,
        '{{ invocation_id }}',
        coalesce(inserted.row_count, 0),
        coalesce(inserted.checksum, 0),
        coalesce(inserted.long_text_checksum, 0)
    from law_build_steps as steps
    left join ({{ get_checksums_sql('law_step_rows', column_names, model.config, true) }}) as inserted
        on steps.build_id = inserted.build_id
    where steps.step_number = {{ get_session_constant('law_step_number') }}
{% endmacro %}

{% macro is_sql_digest_recorded(checksums, sql_digest) %}
    {{ return(run_query(
        'select 1 from ' ~ checksums ~ " where model_name = '" ~ model.name ~ "' and sql_digest = '" ~ sql_digest
        ~ "' limit 1"
    ).rows | length > 0) }}
{% endmacro %}

{# Creates the model's table, or replaces it if `model_sql` gives other columns. Otherwise the table stays, and readers
   keep each build's old rows until its step commits. #}
{% macro ensure_build_table(relation, model_sql, build_scope) %}
    {% do execute_statement(define_build_step([0, 0, 0, "''", "''"])) %}
    {% set is_empty = ensure_table(relation, 'select * from (' ~ model_sql ~ '\n) as model_rows limit 0') %}
    {# Readers must not get an act without its rows while the new table fills. #}
    {% set published_builds = adapter.get_relation(relation.database, 'law', 'ig_act_build') %}
    {% if is_empty and build_scope == 'reconciled' and published_builds %}
        {% do execute_statement('delete from ' ~ published_builds) %}
    {% endif %}
{% endmacro %}

{# Replaces the table, and so its indexes, with a copy that lacks the rows of the stale builds. Does not commit. #}
{% macro recreate_without_stale_rows(relation) %}
    {% call statement('copy_current_rows') %}
        create temporary table law_current_rows as
        select * from {{ relation }} where build_id not in (select build_id from law_build_steps)
    {% endcall %}
    {% do create_or_replace_table(relation, relation, 'select * from law_current_rows') %}
    {% do execute_statement('drop table law_current_rows') %}
{% endmacro %}

{# Deletes the rows and checksums of the builds that `builds` does not list. #}
{% macro delete_other_builds(relation, model_name, builds, checksums) %}
    {{ delete_unless_in(relation, 'build_id', builds) }};
    {{ delete_unless_in(checksums, 'build_id', builds) }} and existing.model_name = '{{ model_name }}'
{% endmacro %}
