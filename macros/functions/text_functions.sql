{# law.text_at(urn, day) and law.article_at(urn, article, day). Every build replaces them. Neither database ties
   such a function to the tables that it reads, so it outlives a rebuilt table. #}
{% macro create_text_functions(acts, builds, intervals, blobs, gaps) %}
    {% set columns = {
        'urn': 'text', 'node_type': 'text', 'node_id': 'text', 'status': 'text', 'number': 'text', 'heading': 'text',
        'text': 'text', 'valid_from': 'date', 'valid_to': 'date', 'certain': 'boolean', 'verified_to': 'date'
    } %}
    {% set functions = {
        'text_at': ({'act_urn': 'text', 'on_day': 'date'}, 'true'),
        'article_at': (
            {'act_urn': 'text', 'article': 'text', 'on_day': 'date'},
            "strpos('/' || spans.node_id || '~', '/art_' || lower(replace(article, ' ', '-')) || '~') > 0"
            ~ " or spans.node_id = article"
        )
    } %}
    {# Applied to both large tables before they are joined, so that only one act's text is in memory. #}
    {% set build_id_sql %}
        select act_builds.build_id from {{ builds.include(database=false) }} as act_builds
        inner join {{ acts.include(database=false) }} as named_acts on act_builds.act_id = named_acts.act_id
        where named_acts.urn_nir = act_urn
    {% endset %}
    {% for name, (parameters, condition) in functions.items() %}
        {% set body %}
            select
                acts.urn_nir as urn,
                spans.node_type,
                spans.node_id,
                spans.status,
                {% for key in ('number', 'heading', 'text') %}
                    (cast(spans.payload_json as json) ->> '{{ key }}') as "{{ key }}",
                {% endfor %}
                spans.valid_from,
                spans.valid_to,
                acts.act_id not in (
                    select gaps.act_id from {{ gaps.include(database=false) }} as gaps
                    where
                        gaps.urn_nir = act_urn and gaps.missing_from <= cast(on_day as date)
                        and coalesce(gaps.missing_to, date '9999-12-31') > cast(on_day as date)
                ) as certain,
                builds.verified_to
            from {{ acts.include(database=false) }} as acts
            inner join {{ builds.include(database=false) }} as builds on acts.act_id = builds.act_id
            left join (
                select
                    spans.build_id, spans.node_type, spans.node_id, spans.status, spans.valid_from, spans.valid_to,
                    blobs.payload_json
                from {{ intervals.include(database=false) }} as spans
                inner join {{ blobs.include(database=false) }} as blobs
                    on spans.build_id = blobs.build_id and spans.content_version_id = blobs.content_version_id
                where
                    spans.build_id = ({{ build_id_sql }}) and blobs.build_id = ({{ build_id_sql }})
                    and spans.valid_from <= cast(on_day as date)
                    and coalesce(spans.valid_to, date '9999-12-31') > cast(on_day as date) and ({{ condition }})
            ) as spans on builds.build_id = spans.build_id
            where acts.urn_nir = act_urn
        {% endset %}
        {{ create_table_function(acts.schema ~ '.' ~ name, parameters, columns, body) }};
    {% endfor %}
{% endmacro %}
