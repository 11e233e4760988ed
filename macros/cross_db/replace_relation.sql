{% macro replace_relation(existing, relation, create_sql) %}
    {% do adapter.dispatch('replace_relation', 'wholesum')(existing, relation, create_sql) %}
    {% do adapter.cache_dropped(existing) if existing.type != relation.type %}
{% endmacro %}

{# Such a view need not fit the new columns: this run redefines or drops it. #}
{% macro is_view_rebuilt(view_name) %}
    {% for id in selected_resources if id.startswith('model.') %}
        {% if graph.nodes[id].schema ~ '.' ~ graph.nodes[id].alias == view_name %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(view_name in list_retired_relations() or '__replaced_' in view_name) }}
{% endmacro %}

{% macro raise_dependents_error(relation, dependents) %}
    {% if dependents %}
        {% do exceptions.raise_compiler_error(
            'The columns of ' ~ relation.schema ~ '.' ~ relation.identifier ~ ' changed, and these no longer fit: '
            ~ dependents | join('; ') ~ '. The relation is unchanged. Drop or rewrite them, then build again.'
        ) %}
    {% endif %}
{% endmacro %}
