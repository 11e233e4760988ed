{# DuckDB has no triggers, so there the gate and the dbt tests alone enforce the axis invariants. #}

{% macro create_filter_trigger_function() -%}
    {{ adapter.dispatch('create_filter_trigger_function', 'wholesum')() }}
{%- endmacro %}

{% macro default__create_filter_trigger_function() %}{% endmacro %}

{% macro postgres__create_filter_trigger_function() %}
    create or replace function {{ this.schema }}.enforce_fact_filter_code_axes() returns trigger
    language plpgsql as $trigger$
    declare
        violation text;
    begin
        select message into violation from ({{ select_filter_violations('written', this, 'source_id') }}) as violations;
        if found then
            raise check_violation using message = 'enforce_fact_filter_code_axes: ' || violation;
        end if;
        return null;
    end
    $trigger$
{% endmacro %}

{% macro attach_filter_trigger(filters) -%}
    {{ adapter.dispatch('attach_filter_trigger', 'wholesum')(filters) }}
{%- endmacro %}

{% macro default__attach_filter_trigger(filters) %}{% endmacro %}

{# Once for each statement, not each row: a build writes millions of rows with a few combinations of filters. #}
{% macro postgres__attach_filter_trigger(filters) %}
    {% for event, suffix in [('insert', ''), ('update', '_on_update')] %}
        create or replace trigger enforce_fact_filter_code_axes{{ suffix }}
        after {{ event }} on {{ this }} referencing new table as written
        for each statement execute function {{ filters.schema }}.enforce_fact_filter_code_axes();
    {% endfor %}
{% endmacro %}
