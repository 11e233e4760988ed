{# A view that is redefined in place. dbt's `view` drops the old view together with its grants and dependent views. #}
{% materialization stable_view, default %}
    {% set relation = this.incorporate(type='view') %}
    {% set existing = load_cached_relation(this) %}
    {% do begin_model(pre_hooks) %}
    {% if existing is none %}
        {% do execute_statement(get_create_view_as_sql(relation, sql), 'main') %}
    {% elif existing.is_view %}
        {% do adapter.dispatch('redefine_view', 'wholesum')(relation, sql) %}
    {% else %}
        {% do replace_relation(existing, relation, get_create_view_as_sql(relation, sql)) %}
    {% endif %}
    {{ return(commit_model(existing, relation, post_hooks)) }}
{% endmaterialization %}
