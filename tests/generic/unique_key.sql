{# No two rows share `columns`, and none of them is null unless it is in `nullable`.
   `runs_after` is an optional second parent: a failure then skips only the models that descend from both. #}
{% test unique_key(model, columns, nullable=[], runs_after=none) %}
select {{ columns | join(', ') }}
from {{ model }}
group by {{ columns | join(', ') }}
having count(*) > 1{% for column in columns if column not in nullable %} or {{ column }} is null{% endfor %}
{% endtest %}
