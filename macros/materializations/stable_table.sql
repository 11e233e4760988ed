{# A table whose rows are replaced in one transaction. dbt's `table`, and `incremental` under --full-refresh, drop the
   old table together with its grants, indexes and dependent views. The model selects all rows on every run; only
   with `sync_rows` may it read its own table. #}
{% materialization stable_table, default %}
    {% set relation = this.incorporate(type='table') %}
    {% set existing = load_cached_relation(this) %}
    {% set strategy = config.get('refresh_strategy', 'replace_all') %}
    {% if strategy not in ('replace_all', 'sync_rows', 'truncate') %}
        {% do exceptions.raise_compiler_error(
            'refresh_strategy=' ~ strategy ~ ' is not one of replace_all, sync_rows and truncate.'
        ) %}
    {% endif %}
    {% do begin_model(pre_hooks) %}
    {% set is_staged = strategy == 'sync_rows' and existing is not none %}
    {% if is_staged %}
        {% do execute_statement('create temporary table wholesum_new_rows as (' ~ sql ~ '\n)') %}
    {% endif %}
    {% set rows_sql = 'select * from wholesum_new_rows' if is_staged else sql %}
    {% if existing is none or not adapter.dispatch('refresh_in_place', 'wholesum')(existing, rows_sql, strategy) %}
        {% do create_or_replace_table(existing, relation, rows_sql) %}
    {% endif %}
    {% do execute_statement('drop table wholesum_new_rows') if is_staged %}
    {{ return(commit_model(existing, relation, post_hooks)) }}
{% endmaterialization %}
