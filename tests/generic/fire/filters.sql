{# The four filter columns of a fact table against fire_data.filters. #}

{% test filters_exist(model) %}
select used.*
from ({{ select_used_filters(model) }}) as used
left join {{ ref('fire_filters') }} as filters on used.filter_id = filters.id
where filters.id is null
{% endtest %}

{% test filters_match_axis(model) %}
{{ select_filter_uses(model, ref('fire_filters'), 'filters.axis != axes.axis') }}
{% endtest %}

{% test filters_match_source(model) %}
select used.*
from ({{ select_used_filters(model, ['source_id']) }}) as used
inner join {{ ref('fire_filters') }} as filters on used.filter_id = filters.id
where filters.source_id != used.source_id
{% endtest %}

{% test filters_apply_to_dimension(model) %}
select *
from ({{ select_filter_uses(model, ref('fire_filters'), 'filters.applicable_dim_codes is not null') }}) as restricted
where not {{ contains_item('applicable_dim_codes', 'dim_code') }}
{% endtest %}
