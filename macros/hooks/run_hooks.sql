{% macro start_run() %}
    {% if is_hook_running() %}
        {% do create_raw_tables() %}
        {% do acquire_run_lock() %}
        {% do check_relation_conflicts() %}
    {% endif %}
{% endmacro %}

{% macro finish_run(results) %}
    {% if is_hook_running() %}
        {% do assert_run_lock() %}
        {% do record_builds(results) %}
        {% do record_failed_tests(results) %}
        {% do record_downstream_models(results) %}
        {% do adapter.commit() %}
        {% do drop_retired_relations() %}
        {% do release_run_lock() %}
    {% endif %}
{% endmacro %}

{# dbt 1.5 logs a compilation error in on-run-start and then runs the nodes anyway. A dependency error stops the run. #}
{% macro abort_run(message) %}
    {% do release_run_lock() %}
    {% do exceptions.raise_dependency_error(message) %}
{% endmacro %}

{# `dbt compile` and `dbt docs generate` render the hooks too, with `execute` set. #}
{% macro is_hook_running() %}
    {{ return(execute and flags.WHICH in ('build', 'run', 'seed', 'snapshot', 'test')) }}
{% endmacro %}
