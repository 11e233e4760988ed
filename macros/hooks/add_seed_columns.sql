{# Seeds are never dropped (`full_refresh: false`), as that would drop the views on them. A column that is new in the
   seed's YAML is added here. #}
{% macro add_seed_columns() %}
    {% do assert_run_lock() if execute %}
    {% if execute and load_cached_relation(this) is not none %}
        {% set existing = describe_relation(this) | map('first') | list %}
        {% set types = model.config.column_types %}
        {% for column in model.columns if column not in existing %}
            alter table {{ this }} add column {{ adapter.quote(column) }} {{ types.get(column, 'text') }};
        {% endfor %}
    {% endif %}
{% endmacro %}
