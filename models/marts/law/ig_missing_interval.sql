-- New gaps are added before readers see a new build, and ig_act_build removes closed ones as it switches.
-- In between, readers may see a closed gap, but never miss an open one.
select
    gaps.interval_row_id,
    meta.meta_id,
    gaps.source_ref_id,
    gaps.act_id,
    gaps.urn as urn_nir,
    gaps.missing_from,
    gaps.missing_to,
    gaps.reason,
    gaps.detail
from {{ ref('int_law__gaps') }} as gaps
cross join {{ ref('ig_missing_interval_meta') }} as meta
{% if load_relation(this) %}
    union all
    select distinct on (existing.interval_row_id)
        existing.interval_row_id,
        existing.meta_id,
        existing.source_ref_id,
        existing.act_id,
        existing.urn_nir,
        existing.missing_from,
        existing.missing_to,
        existing.reason,
        existing.detail
    from {{ this }} as existing
    where not exists (
        select 1 from {{ ref('int_law__gaps') }} as gaps where gaps.interval_row_id = existing.interval_row_id
    )
{% endif %}
