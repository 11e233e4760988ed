{# Lets `wholesum status` detect that data has landed since a domain was last built. #}
{% macro record_builds(results) %}
    {% set built = results | selectattr('status', 'eq', 'success') | map(attribute='node.unique_id') | list %}
    {% for domain in ('law', 'fire') if flags.WHICH in ('build', 'run') %}
        {% for node in graph.nodes.values()
            if node.resource_type == 'model' and domain in node.tags and node.config.meta.get('is_wholesum')
            and node.config.materialized != 'ephemeral' and node.unique_id not in built %}
        {% else %}
            {% call statement() %}
                delete from raw_landing.builds where domain = '{{ domain }}';
                insert into raw_landing.builds (domain, journal_seq)
                select '{{ domain }}', coalesce(max(journal_seq), 0) from raw_landing.runs
            {% endcall %}
        {% endfor %}
    {% endfor %}
{% endmacro %}
