{# The hooks of ig_act_build, whose one transaction moves readers from an act's old rows to its new ones. #}
{% macro require_complete_builds(builds, relations) %}
    {% if execute and flags.WHICH in ('build', 'run') %}
        {% for relation in relations %}
            {% set missing_count = run_query(
                'select count(*) from ' ~ builds ~ ' as builds where not exists'
                ~ ' (select 1 from ' ~ relation ~ ' as child where child.build_id = builds.build_id)'
            ).rows[0][0] %}
            {% if missing_count %}
                {% do exceptions.raise_compiler_error(
                    'ig_act_build is unchanged, because ' ~ relation.identifier ~ ' lacks the rows of '
                    ~ missing_count ~ ' act(s). Build all of tag:law.'
                ) %}
            {% endif %}
        {% endfor %}
    {% endif %}
{% endmacro %}

{% macro delete_replaced_builds(model_names) %}
    {% for model_name in model_names %}
        {{ delete_other_builds(ref(model_name), model_name, this, ref('int_law__checksums')) }};
    {% endfor %}
{% endmacro %}

{# Deletes the rows of `relation` whose `key` is not in `other_relation`. #}
{% macro delete_unless_in(relation, key, other_relation) %}
    delete from {{ relation }} as existing
    where not exists (select 1 from {{ other_relation }} as other where other.{{ key }} = existing.{{ key }})
{% endmacro %}
