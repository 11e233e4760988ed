{% macro execute_statement(sql, name=none) %}
    {% call statement(name) %}{{ sql }}{% endcall %}
{% endmacro %}

{% macro begin_model(pre_hooks) %}
    {% do run_hooks(pre_hooks, inside_transaction=false) %}
    {% do assert_run_lock() %}
    {% do run_hooks(pre_hooks, inside_transaction=true) %}
{% endmacro %}

{% macro commit_model(existing, relation, post_hooks) %}
    {% do apply_grants(relation, config.get('grants'), should_revoke=existing is not none) %}
    {% do persist_docs(relation, model) %}
    {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% do adapter.commit() %}
    {% do run_hooks(post_hooks, inside_transaction=false) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}

{% macro create_or_replace_table(existing, relation, sql) %}
    {% set create_sql = get_create_table_as_sql(false, relation, sql) %}
    {% if existing is none %}
        {% do execute_statement(create_sql, 'main') %}
    {% else %}
        {% do replace_relation(existing, relation, create_sql) %}
    {% endif %}
    {% do create_indexes(relation) %}
{% endmacro %}

{% macro ensure_table(relation, empty_sql) %}
    {% set existing = load_cached_relation(relation) %}
    {% if existing is not none and has_model_columns(existing, empty_sql) %}
        {% do refresh_constraints(existing) %}
        {{ return(false) }}
    {% endif %}
    {% do create_or_replace_table(existing, relation, empty_sql) %}
    {{ return(true) }}
{% endmacro %}

{# A table with a contract takes the order and the types of its columns from the contract, not from `sql`. #}
{% macro has_model_columns(existing, sql) %}
    {% if not existing.is_table %}
        {{ return(false) }}
    {% endif %}
    {% set has_contract = config.get('contract').enforced %}
    {% if has_contract %}
        {% do get_assert_columns_equivalent(sql) %}
    {% endif %}
    {% set expected = describe_query(get_empty_schema_sql(model['columns']) if has_contract else sql) %}
    {{ return(describe_relation(existing) == expected) }}
{% endmacro %}
