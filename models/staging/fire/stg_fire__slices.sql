select
    slice_id,
    run_id,
    md5(
        source_id || '|' || dimension_key || '|' || measure_key || '|' || grain
        {% for axis in get_fire_axes().split() %}
            || '|' || coalesce({{ axis }}_key, '')
        {% endfor %}
    ) as series_id,
    source_id,
    dimension_key,
    measure_key,
    grain,
    {% for axis in get_fire_axes().split() %}
        coalesce({{ axis }}_key, '') as {{ axis }}_key,
    {% endfor %}
    from_year,
    to_year,
    first_bucket_year,
    complete_before,
    time_zone,
    cast(api_total as decimal(18, 4)) as api_total,
    bucket_count,
    coalesce(upstream_updated_at, obtained_at) as as_of,
    obtained_at,
    reply_sha256
from {{ source('fire', 'slices') }}
