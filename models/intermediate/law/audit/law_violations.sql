{% set rules = {
    'text_lost': (
        "source_count != landed_count + mark_count",
        "' has ' || cast(source_count as text) || ' characters in its files, but '"
        ~ " || cast(landed_count + mark_count as text) || ' in its nodes, notes and marks.'"
    ),
    'version_not_returned': (
        "reconstructed_version_count != reconciliations.version_count",
        "': the intervals reconstruct ' || cast(reconstructed_version_count as text) || ' of its '"
        ~ " || cast(reconciliations.version_count as text) || ' versions.'"
    ),
    'intervals_overlap': ("overlap_count > 0", "' has a node with intervals that overlap.'"),
    'interval_without_text': ("missing_text_count > 0", "' has a node whose text was not landed.'"),
} %}

{% for rule, (condition, message) in rules.items() %}
    select
        'law' as domain,
        '{{ rule }}' as rule,
        builds.act_id as subject_id,
        'error' as severity,
        builds.urn || {{ message }} as message,
        'Run `wholesum rebuild` to read its files again, or withdraw them with `wholesum law exclude`.' as hint
    from {{ ref('int_law__builds') }} as builds
    inner join {{ ref('int_law__reconciliations') }} as reconciliations on builds.build_id = reconciliations.build_id
    where {{ condition }}
    union all
{% endfor %}
select
    'law' as domain,
    'shared_urn' as rule,
    builds.act_id as subject_id,
    'warning' as severity,
    builds.urn || ' is also the URN of another publication with a different date, number or title, which is not'
    || ' published.' as message,
    'audit.law_members lists its files with the outcome other_series.' as hint
from {{ ref('int_law__builds') }} as builds
inner join {{ ref('int_law__copies') }} as copies
    on builds.act_id = copies.act_id and builds.source_ref_id != copies.source_ref_id
where
    builds.act_date != copies.act_date or builds.act_number != copies.act_number
    or (builds.act_number is null and builds.title != copies.title)
group by builds.act_id, builds.urn
union all
select
    'law' as domain,
    'blanked_copy' as rule,
    min(member_id) as subject_id,
    'warning' as severity,
    cast(count(*) as text) || ' file(s) are quarantined because they lack text that another copy of the version has,'
    || ' such as ' || min(member_name collate "C") || '.' as message,
    'The complete copy is published. `wholesum law exclude` withdraws the other.' as hint
from {{ ref('law_members') }}
where reason = 'blanked' and urn_nir is not null
having count(*) > 0
