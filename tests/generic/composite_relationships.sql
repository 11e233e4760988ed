{# Each combination of `columns` is a row of `to`. Only distinct combinations are joined, since facts repeat them. #}
{% test composite_relationships(model, columns, to) %}
select children.*
from (select {{ columns | join(', ') }} from {{ model }} group by {{ columns | join(', ') }}) as children
left join {{ to }} as parents
    on {% for column in columns %}children.{{ column }} = parents.{{ column }}{{ ' and ' if not loop.last }}{% endfor %}
where parents.{{ columns[0] }} is null
{% endtest %}
