{# The four axes on which a slice is filtered, and their invariants. #}

{% macro contains_item(list, item) -%}
    strpos(',' || coalesce({{ list }}, '') || ',', ',' || {{ item }} || ',') > 0
{%- endmacro %}

{% macro get_fire_axes() -%}
    mission_type region industry population
{%- endmacro %}

{% macro list_filter_columns(alias) -%}
    {% for axis in get_fire_axes().split() -%}
        {{ alias }}.{{ axis }}_filter_id{{ ', ' if not loop.last }}
    {%- endfor %}
{%- endmacro %}

{# One row for each axis of each distinct combination of `columns` and filters, from one scan of `relation`. #}
{% macro select_used_filters(relation, columns=[]) -%}
    {%- set axes = get_fire_axes().split() -%}
    select
        {% for column in columns %}combinations.{{ column }}, {% endfor %}
        axes.axis,
        case axes.axis
            {% for axis in axes %}when '{{ axis }}' then combinations.{{ axis }}_filter_id {% endfor %}
        end as filter_id
    from (
        select distinct {% for column in columns %}{{ column }}, {% endfor %}{{ list_filter_columns('filtered') }}
        from {{ relation }} as filtered
    ) as combinations
    cross join (values ('{{ axes | join("'), ('") }}')) as axes (axis)
{%- endmacro %}

{# The uses in `relation` of the `filters` that meet `condition`. Where none does, `relation` is not scanned. #}
{% macro select_filter_uses(relation, filters, condition) -%}
    {% for axis in get_fire_axes().split() %}
        select distinct facts.dim_code, matches.*
        from {{ relation }} as facts
        inner join (
            select axes.axis, filters.id as filter_id, filters.applicable_dim_codes
            from {{ filters }} as filters
            cross join (select '{{ axis }}' as axis) as axes
            where {{ condition }}
        ) as matches on facts.{{ axis }}_filter_id = matches.filter_id
        {{ 'union all' if not loop.last }}
    {% endfor %}
{%- endmacro %}

{# The axis invariants, for the gate and for PostgreSQL's trigger. `subject_column` identifies a row of `relation`. #}
{% macro select_filter_violations(relation, filters, subject_column) -%}
    select distinct
        classified.{{ subject_column }} as subject_id,
        classified.rule,
        'The filter ' || classified.filter_id || ', used as the ' || classified.axis || ' of ' || classified.source_id
        || ' ' || classified.dim_code || ', ' || case classified.rule
            when 'filter_unknown' then 'is not in the catalog.'
            when 'filter_of_other_source' then 'belongs to another source.'
            when 'filter_on_wrong_axis' then 'belongs to another axis.'
            else 'does not apply to that dimension.'
        end as message
    from (
        select
            used.*,
            case
                when filters.id is null then 'filter_unknown'
                when filters.source_id != used.source_id then 'filter_of_other_source'
                when filters.axis != used.axis then 'filter_on_wrong_axis'
                when filters.applicable_dim_codes is not null
                    and not {{ contains_item('filters.applicable_dim_codes', 'used.dim_code') }}
                    then 'filter_not_applicable'
            end as rule
        from ({{ select_used_filters(relation, [subject_column, 'source_id', 'dim_code'] | unique | list) }}) as used
        left join {{ filters }} as filters on used.filter_id = filters.id
    ) as classified
    where classified.rule is not null
{%- endmacro %}
