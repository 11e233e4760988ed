{{ config(materialized='stable_view') }}

{% set seeds = {
    'sources': {
        'required': ['source_id', 'label', 'supports_subyear', 'first_year', 'lag_years'],
        'keys': [['source_id']],
        'ids': ['missing_key'],
    },
    'dimensions': {
        'required': ['source_id', 'dim_code', 'label', 'is_additive', 'supports_subyear', 'is_planned'],
        'keys': [['source_id', 'dim_code'], ['source_id', 'dimension_key']],
        'ids': ['native_id', 'native_table'],
    },
    'categories': {
        'required': ['source_id', 'dim_code', 'cat_code', 'label', 'native_key'],
        'keys': [['source_id', 'dim_code', 'match_key']],
    },
    'measures': {
        'required': ['source_id', 'measure_code', 'label', 'unit', 'rounding', 'is_planned'],
        'keys': [['source_id', 'measure_code'], ['source_id', 'measure_key']],
        'ids': ['native_table'],
    },
    'filters': {
        'required': ['id', 'source_id', 'axis', 'label', 'is_all', 'is_planned'],
        'keys': [['id'], ['source_id', 'axis', 'filter_key']],
    },
    'waivers': {'required': ['reply_sha256', 'amount', 'reason'], 'keys': []},
} %}

with sources as (select * from {{ ref('stg_fire__sources') }}),

dimensions as (select * from {{ ref('stg_fire__dimensions') }}),

categories as (select * from {{ ref('int_fire__category_keys') }}),

measures as (select * from {{ ref('stg_fire__measures') }}),

filters as (select * from {{ ref('stg_fire__filters') }}),

waivers as (select * from {{ ref('stg_fire__waivers') }}),

-- One pass over each seed, because the gate of every mart runs this.
catalog_rows as (
    {% for seed, rules in seeds.items() %}
        select
            '{{ seed }}' as seed,
            line_number,
            {{ 'null' if seed == 'waivers' else 'source_id' }} as source_id,
            {{ 'dim_code' if seed in ('dimensions', 'categories') else 'null' }} as dim_code,
            case
                {% for column in rules.required %}
                    when {{ column }} is null then '{{ column }}'
                {% endfor %}
                {# An id that a spreadsheet has formatted as a number, like 12 058 or -1.0. #}
                {% for column in rules.get('ids', []) %}
                    when {{ column }} ~ '^-?[0-9]+([ .,{{ "\xa0\u202f" }}][0-9E+]+)+$' then '{{ column }}'
                {% endfor %}
                {% if seed == 'filters' %}
                    when axis !~ '^({{ get_fire_axes() | replace(" ", "|") }})$' then 'axis'
                    when axis = 'region' and level is null then 'level'
                    when axis in ('mission_type', 'region') and source_id = 'bris' and native_key !~ '^[0-9]+$'
                        then 'native_key'
                {% elif seed == 'measures' %}
                    when additive_over || ',' !~ '^((category|filter|time),)+$' then 'additive_over'
                {% elif seed == 'waivers' %}
                    when reply_sha256 !~ '^[0-9a-f]{64}$' then 'reply_sha256'
                {% endif %}
            end as invalid_column,
            case
                {% for key in rules['keys'] %}
                    when row_number() over (partition by {{ key | join(', ') }} order by line_number) > 1
                        then {{ key | join(" || ' / ' || ") }}
                {% endfor %}
                when false then ''
            end as repeated_key
        from {{ seed }}
        {% if not loop.last %}union all{% endif %}
    {% endfor %}
),

classified as (
    select
        *,
        case
            when invalid_column is not null then 'catalog_value_invalid'
            when repeated_key is not null then 'catalog_key_repeated'
            when source_id is not null and not bool_or(seed = 'sources') over (partition by source_id)
                then 'catalog_source_unknown'
            when dim_code is not null and not bool_or(seed = 'dimensions') over (partition by source_id, dim_code)
                then 'catalog_dimension_unknown'
        end as rule
    from catalog_rows
)

select
    rule,
    seed,
    seed || ':' || cast(line_number as text) as subject_id,
    'Line ' || cast(line_number as text) || ' of seeds/fire/' || seed || '.csv ' || case rule
        when 'catalog_value_invalid' then 'has an empty or unreadable ' || invalid_column || '.'
        when 'catalog_key_repeated' then 'repeats the key ' || repeated_key || '.'
        when 'catalog_source_unknown' then 'names the source ' || source_id || ', which sources.csv lacks.'
        else 'names the dimension ' || dim_code || ', which dimensions.csv lacks.'
    end as message
from classified
where rule is not null
