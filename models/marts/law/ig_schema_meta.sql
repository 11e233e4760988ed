select
    'schema_version' as key,
    '5.0' as value
