{# Lets `wholesum status` report a failed data test until it passes or is removed. Tests with the tag `gate` or
   `reconciliation` are left out, because `status` reads audit.violations and audit.reconciliation itself. #}
{% macro record_failed_tests(results) %}
    {% if flags.WHICH in ('build', 'test') %}
        {% set completed = results | selectattr('status', 'in', ['pass', 'warn', 'fail']) | list %}
        {% set completed_ids = completed | map(attribute='node.unique_id') | list %}
        {% call statement() %}
            delete from raw_landing.failed_tests where test_id not in (
                ''
                {%- for id in graph.nodes if id.startswith('test.') and id not in completed_ids -%}
                    , '{{ id | replace("'", "''") }}'
                {%- endfor %}
            );
            {% for result in completed
                if result.status == 'fail' and not result.node.tags | select('in', ['gate', 'reconciliation']) | list %}
                insert into raw_landing.failed_tests (test_id) values ({{ quote_literal(result.node.unique_id) }});
            {% endfor %}
        {% endcall %}
    {% endif %}
{% endmacro %}
