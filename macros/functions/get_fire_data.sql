{% macro create_get_fire_data() %}
    {% set columns = {'period_start': 'date', 'period_end': 'date', 'cat_code': 'text', 'label': 'text'} %}
    {% set parameters = [
        ('for_source', 'text', none), ('for_dimension', 'text', none), ('for_measure', 'text', none),
        ('per', 'text', "'year'"), ('from_date', 'date', 'null'), ('to_date', 'date', 'null'),
    ] %}
    {% for axis in get_fire_axes().split() %}
        {% do columns.update({axis ~ '_filter_id': 'text'}) %}
        {% do parameters.append((axis, 'text', 'null')) %}
    {% endfor %}
    {% do columns.update({'value': 'decimal(24, 4)', 'value_status': 'text', 'is_partial': 'boolean'}) %}
    {{ adapter.dispatch('create_error_function', 'wholesum')() }}
    {{ create_fire_function('get_fire_data', parameters, columns, select_fire_data(columns.values())) }}
{% endmacro %}

{# Each filter keeps rows of its own, so nothing is ever added across filters. #}
{% macro select_fire_data(types) %}
    {% set first_day = "coalesce(cast(from_date as date), date '1800-01-01')" %}
    {% set last_day = "coalesce(cast(to_date as date), date '2200-12-31')" %}
    with matching_years as (
        select
            years.*,
            true
            {% for axis in get_fire_axes().split() %}
                and (
                    {{ axis }} is not null
                    or {{ axis }}_filter_id in (select id from fire_data.filters where is_all)
                    or min({{ axis }}_filter_id) over () = max({{ axis }}_filter_id) over ()
                )
            {% endfor %} as is_selected
        from fire_data.published_years as years
        where {{ match_requested_series('years') }} and years.grain = case when per = 'year' then 'year' else 'day' end
        {% for axis in get_fire_axes().split() %}
            and ({{ axis }} is null or {{ match_filter_argument(axis, axis ~ '_filter_id') }})
        {% endfor %}
    ),

    -- A week can extend into the year before or after.
    selected_years as (
        select
            *,
            dense_rank() over (order by series_id) as series,
            make_date(case when lag(year) over in_series = year - 1 then year - 1 else year end, 1, 1) as known_from,
            case
                when lead(year) over in_series = year + 1 and complete_before > make_date(year, 12, 31)
                    then lead(complete_before) over in_series
                else least(complete_before, make_date(year + 1, 1, 1))
            end as known_before
        from matching_years
        where is_selected
        window in_series as (partition by series_id order by year)
    ),

    periods as (
        select
            slices.series,
            facts.cat_code,
            cast(date_trunc(case when per in ('week', 'month', 'quarter') then per else 'day' end, facts.day) as date)
                as period_start,
            min(facts.day) as first_day,
            sum(facts.value) as value
        from fire_data.fact_daily as facts
        inner join (select distinct slice_id, series from selected_years) as slices on facts.slice_id = slices.slice_id
        where per != 'year' and {{ match_requested_series('facts') }}
            and facts.day between {{ first_day }} and {{ last_day }}
            {{ adapter.dispatch('add_slice_index_condition', 'wholesum')('selected_years') }}
        group by 1, 2, 3
    ),

    bounded_periods as (
        select
            *,
            case per
                when 'day' then period_start
                when 'week' then period_start + 6
                when 'month' then cast(period_start + interval '1 month' as date) - 1
                else cast(period_start + interval '3 months' as date) - 1
            end as period_end
        from periods
    ),

    figures as (
        select
            make_date(facts.year, 1, 1) as period_start,
            make_date(facts.year, 12, 31) as period_end,
            facts.cat_code,
            {{ list_filter_columns('facts') }},
            facts.value,
            facts.value_status,
            facts.is_partial
        from fire_data.fact_yearly as facts
        where per = 'year' and facts.slice_id in (select slice_id from matching_years where is_selected)
            and facts.year between extract(year from {{ first_day }}) and extract(year from {{ last_day }})
        union all
        select
            bounded_periods.period_start,
            bounded_periods.period_end,
            bounded_periods.cat_code,
            {{ list_filter_columns('selected_years') }},
            bounded_periods.value,
            null,
            bounded_periods.period_start < greatest(selected_years.known_from, {{ first_day }})
            or bounded_periods.period_end > least(selected_years.known_before - 1, {{ last_day }})
        from bounded_periods
        inner join selected_years
            on bounded_periods.series = selected_years.series
            and extract(year from bounded_periods.first_day) = selected_years.year
        where per != 'year'
    )

    select
        figures.period_start,
        figures.period_end,
        figures.cat_code,
        categories.label,
        {{ list_filter_columns('figures') }},
        cast(figures.value as decimal(24, 4)) as value,
        figures.value_status,
        figures.is_partial
    from figures
    inner join fire_data.categories as categories on figures.cat_code = categories.cat_code
    where categories.source_id = for_source and categories.dim_code = for_dimension
    union all
    select {% for type in types %}cast(null as {{ type }}){{ ', ' if not loop.last }}{% endfor %}
    from ({{ select_argument_error() }}) as errors
    where {{ adapter.dispatch('raise_sql_error', 'wholesum')("'get_fire_data: ' || errors.problem") }}
{% endmacro %}

{% macro match_requested_series(alias) -%}
    {{ alias }}.source_id = for_source
    and {{ alias }}.dim_code = for_dimension
    and {{ alias }}.measure_code = for_measure
{%- endmacro %}

{% macro match_filter_argument(parameter, filter_id) -%}
    {{ contains_item("replace(" ~ parameter ~ ", ' ', '')", filter_id) }}
{%- endmacro %}

{# No row, or one that says why the arguments are invalid. #}
{% macro select_argument_error() %}
    select problem from (
        select case
            when sources.source_id is null then 'There is no source ' || coalesce(for_source, 'null') || '.'
            when dimensions.dim_code is null
                then for_source || ' has no dimension ' || coalesce(for_dimension, 'null') || '.'
            when measures.measure_code is null
                then for_source || ' has no measure ' || coalesce(for_measure, 'null') || '.'
            when coalesce(per, '') not in ('year', 'quarter', 'month', 'week', 'day')
                then 'per must be year, quarter, month, week or day.'
            when per != 'year' and not sources.supports_subyear
                then 'The source ' || for_source || ' has whole years only (supports_subyear is false).'
            when per != 'year' and not dimensions.supports_subyear
                then 'The dimension ' || for_dimension || ' has whole years only (supports_subyear is false).'
            when per not in ('year', 'day') and not {{ contains_item('measures.additive_over', "'time'") }}
                then 'The measure ' || for_measure || ' may not be added over time.'
            {% for axis in get_fire_axes().split() %}
                when requested.{{ axis }}_count != length({{ axis }}) - length(replace({{ axis }}, ',', '')) + 1
                    then 'Not each of ' || {{ axis }} || ' is a {{ axis }} filter of ' || for_source || '.'
            {% endfor %}
            when requested.mixes_all then 'An "all" filter cannot be read together with its parts.'
            when requested.mixes_levels then 'Regions of two levels cannot be read together.'
            when not selection.has_selection
                then 'Several filters are loaded, and none is "all". Name one that `wholesum fire coverage` lists.'
        end as problem
        from (
            select
                {% for axis in get_fire_axes().split() %}
                    count(*) filter (where axis = '{{ axis }}') as {{ axis }}_count,
                {% endfor %}
                {% for axis in get_fire_axes().split() %}
                    min(is_all::int) filter (where axis = '{{ axis }}')
                    < max(is_all::int) filter (where axis = '{{ axis }}') {{ 'or' if not loop.last }}
                {% endfor %} as mixes_all,
                min(level) != max(level) as mixes_levels
            from fire_data.filters
            where source_id = for_source and case axis
                {% for axis in get_fire_axes().split() %}
                    when '{{ axis }}' then {{ match_filter_argument(axis, 'id') }}
                {% endfor %}
            end
        ) as requested
        cross join (select bool_or(is_selected) as has_selection from matching_years) as selection
        left join fire_data.sources as sources on sources.source_id = for_source
        left join fire_data.dimensions as dimensions
            on dimensions.source_id = for_source and dimensions.dim_code = for_dimension
        left join fire_data.measures as measures
            on measures.source_id = for_source and measures.measure_code = for_measure
    ) as checked
    where problem is not null
    limit 1
{% endmacro %}

{% macro duckdb__create_error_function() %}{% endmacro %}

{% macro postgres__create_error_function() %}
    create or replace function fire_data.refuse(problem text) returns boolean
    language plpgsql stable strict as $body$
    begin
        raise invalid_parameter_value using message = problem;
    end
    $body$;
{% endmacro %}

{% macro duckdb__raise_sql_error(message) -%}
    error({{ message }})
{%- endmacro %}

{% macro postgres__raise_sql_error(message) -%}
    fire_data.refuse({{ message }})
{%- endmacro %}

{% macro default__add_slice_index_condition(slices) %}{% endmacro %}

{# The planner cannot tell from the join that few slices are read, and would not use the index. #}
{% macro postgres__add_slice_index_condition(slices) -%}
    and facts.slice_id = any(array(select slice_id from {{ slices }}))
{%- endmacro %}
