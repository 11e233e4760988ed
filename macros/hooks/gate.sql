{# The pre-hook of every mart of a domain. A test is not enough, because `dbt run` and `--select` skip tests.
   A pass is recorded in `graph`, which the nodes of one invocation share: the gate's inputs are built before any mart,
   and DuckDB takes 0.1 s for each query of the fire gate. #}
{% macro gate(violations) %}
    {% set pass_key = 'wholesum gate ' ~ violations %}
    {% if execute and flags.WHICH in ('build', 'run') and graph.get(pass_key) != invocation_id %}
        {% set errors = run_query(
            "select message, hint, count(*) over () from " ~ violations
            ~ " where severity = 'error' order by rule, subject_id limit 3"
        ) %}
        {% if errors.rows %}
            {% set lines = [] %}
            {% for row in errors.rows %}
                {% do lines.append(row[0] ~ ' ' ~ row[1]) %}
            {% endfor %}
            {% do exceptions.raise_compiler_error(
                this.identifier ~ " keeps its last good contents, because " ~ violations.schema ~ "."
                ~ violations.identifier ~ " lists " ~ errors.rows[0][2] ~ " error(s):\n" ~ lines | join('\n')
            ) %}
        {% endif %}
        {% do graph.update({pass_key: invocation_id}) %}
    {% endif %}
{% endmacro %}
