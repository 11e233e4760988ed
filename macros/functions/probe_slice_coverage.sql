{% macro create_probe_slice_coverage() %}
    {% set body %}
        select * from {{ this.include(database=false) }} as coverage
        where coverage.source_id = coalesce(for_source, coverage.source_id)
            and coverage.year between coalesce(from_year, 0) and coalesce(to_year, 9999)
    {% endset %}
    {{ create_fire_function(
        'probe_slice_coverage',
        [('for_source', 'text', 'null'), ('from_year', 'integer', 'null'), ('to_year', 'integer', 'null')],
        dict(zip(model.columns, model.columns.values() | map(attribute='data_type'))),
        body
    ) }}
{% endmacro %}
