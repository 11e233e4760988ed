{# Lets `wholesum status` report the user's models and snapshots that are stale or failed, without running dbt. A node
   becomes stale when a table upstream of it is built and the node is not, or when it is built from a stale parent.
   Data that lands with no build is detected from `journal_seq` and `sources_json`. #}
{% macro record_downstream_models(results) %}
    {% set statuses, recorded, states = {}, {}, {} %}
    {% for result in results if result.node is defined %}
        {% do statuses.update({result.node.unique_id: result.status}) %}
    {% endfor %}
    {% set query = 'select node_id, state, journal_seq from raw_landing.downstream_models' %}
    {% for id, state, journal_seq in run_query(query) %}
        {% do recorded.update({id: {'state': state, 'journal_seq': journal_seq}}) %}
    {% endfor %}
    {% set last_seq = run_query('select coalesce(max(journal_seq), 0) from raw_landing.runs').rows[0][0] %}
    {% set raw_table_ids = list_raw_tables() | map(attribute='unique_id') | list %}
    {% set lineage, user_nodes = {}, [] %}
    {% for node in graph.nodes.values() if node.resource_type in ('model', 'snapshot')
        and node.config.materialized != 'ephemeral' and not node.config.meta.get('is_wholesum') %}
        {% do user_nodes.append((list_ancestors(node.unique_id, lineage) | length, node.unique_id)) %}
    {% endfor %}
    {% set rows, dataset_relations = [], list_dataset_relations() if user_nodes else [] %}
    {# A node has more ancestors than any of its ancestors, so this is a topological order. #}
    {% for _, id in user_nodes | sort %}
        {% set node, status = graph.nodes[id], statuses.get(id) %}
        {% set sources, marts, parents, rebuilt = [], [], [], [] %}
        {% for ancestor in lineage[id] %}
            {% if ancestor in graph.sources %}
                {# The name of a withheld dataset may be personal data, so only loaded ones are recorded. #}
                {% set table = [graph.sources[ancestor].schema, graph.sources[ancestor].identifier] %}
                {% if table | join('.') | lower in dataset_relations or ancestor in raw_table_ids %}
                    {% do sources.append(table) %}
                {% endif %}
            {% else %}
                {% set upstream = graph.nodes[ancestor] %}
                {% set is_mart = upstream.config.meta.get('is_wholesum') and upstream.config.schema in
                    ('law', 'fire_data', 'audit', 'app') %}
                {% do marts.append(ancestor) if is_mart %}
                {% do parents.append(states[ancestor]) if ancestor in states and not is_view(upstream) %}
                {% if statuses.get(ancestor) == 'success' and not is_view(upstream)
                    and (is_mart or states.get(ancestor, {}).get('reads_mart')) %}
                    {% do rebuilt.append(ancestor) %}
                {% endif %}
            {% endif %}
        {% endfor %}
        {% if status == 'success' %}
            {% set state = 'stale' if parents | selectattr('state', 'ne', 'current') | list else 'current' %}
            {% set journal_seq = ([last_seq] + parents | map(attribute='journal_seq') | list) | min %}
        {% else %}
            {% set previous = recorded.get(id, {'state': 'current', 'journal_seq': 0}) %}
            {% set is_outdated = rebuilt and not is_view(node) and previous.state == 'current' %}
            {% set state = 'failed' if status == 'error' else 'stale' if is_outdated else previous.state %}
            {% set journal_seq = previous.journal_seq %}
        {% endif %}
        {% do states.update({id: {'state': state, 'journal_seq': journal_seq, 'reads_mart': marts | length > 0}}) %}
        {# A model that no run has selected yet is work in progress, unless its relation exists. #}
        {% if (marts or sources) and (status or id in recorded or load_cached_relation(
            api.Relation.create(node.database, node.schema, node.alias)
        )) %}
            {% set values = [] %}
            {% for text in (id, node.schema, node.alias, state, tojson(sources | sort)) %}
                {% do values.append(quote_literal(text)) %}
            {% endfor %}
            {% do rows.append('(' ~ (values + [is_view(node), marts | length > 0, journal_seq]) | join(', ') ~ ')') %}
        {% endif %}
    {% endfor %}
    {% if rows or recorded %}
        {% call statement() %}
            delete from raw_landing.downstream_models;
            {% if rows %}
                insert into raw_landing.downstream_models (
                    node_id, schema_name, relation_name, state, sources_json, is_view, reads_mart, journal_seq
                ) values {{ rows | join(', ') }}
            {% endif %}
        {% endcall %}
    {% endif %}
{% endmacro %}

{% macro is_view(node) %}
    {{ return(node.config.materialized in ('view', 'stable_view', 'ephemeral')) }}
{% endmacro %}

{# `lineage` memoizes the result by node id. #}
{% macro list_ancestors(node_id, lineage) %}
    {% if node_id not in lineage %}
        {% set ancestors = [] %}
        {% for parent in graph.nodes.get(node_id, {}).get('depends_on', {}).get('nodes', [])
            if parent in graph.nodes or parent in graph.sources %}
            {% do ancestors.extend([parent] + list_ancestors(parent, lineage)) %}
        {% endfor %}
        {% do lineage.update({node_id: ancestors | unique(case_sensitive=true) | list}) %}
    {% endif %}
    {{ return(lineage[node_id]) }}
{% endmacro %}
