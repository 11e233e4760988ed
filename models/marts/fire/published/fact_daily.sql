{{ config(
    post_hook=["{{ attach_filter_trigger(ref('fire_filters')) }}", '{{ analyze_relation(this) }}'],
    indexes=[{'columns': ['slice_id']}],
) }}

with mappings as (
    select
        bucket_mappings.slice_id,
        bucket_mappings.native_key,
        bucket_mappings.year,
        bucket_mappings.cat_code,
        bucket_mappings.is_shared,
        slices.source_id,
        slices.dim_code,
        slices.measure_code,
        {{ list_filter_columns('slices') }},
        slices.complete_before,
        slices.run_id
    from {{ ref('int_fire__bucket_mappings') }} as bucket_mappings
    inner join {{ ref('int_fire__slices') }} as slices on bucket_mappings.slice_id = slices.slice_id
    where bucket_mappings.disposition = 'published' and slices.grain = 'day'
)

-- Only a category with several spellings in one slice needs a sum, so most rows skip the aggregation.
{% for is_shared in [false, true] %}
    select
        mappings.source_id,
        mappings.dim_code,
        mappings.cat_code,
        mappings.measure_code,
        {{ list_filter_columns('mappings') }},
        buckets.day,
        {% if is_shared %}
            cast(sum(buckets.value) as decimal(18, 4)) as value,
            min(buckets.value_status) as value_status,
        {% else %}
            buckets.value,
            buckets.value_status,
        {% endif %}
        buckets.day >= mappings.complete_before as is_partial,
        mappings.slice_id,
        mappings.run_id
    from {{ ref('stg_fire__buckets') }} as buckets
    inner join mappings
        on
            buckets.slice_id = mappings.slice_id
            and buckets.native_key = mappings.native_key
            and buckets.year = mappings.year
    where mappings.is_shared = {{ is_shared | lower }}
    {% if is_shared %}
        group by
            mappings.source_id, mappings.dim_code, mappings.cat_code, mappings.measure_code,
            {{ list_filter_columns('mappings') }}, buckets.day, mappings.complete_before, mappings.slice_id,
            mappings.run_id
    {% else %}
        union all
    {% endif %}
{% endfor %}
