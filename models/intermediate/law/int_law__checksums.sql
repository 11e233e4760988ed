{# This model only creates the table. Each law model adds its own rows, in the transaction that writes its data. #}
{{ config(materialized='state_table') }}

select
    cast(null as text) as model_name,
    cast(null as text) as build_id,
    cast(null as text) as sql_digest,
    cast(null as decimal(38, 0)) as input_checksum,
    cast(null as text) as invocation_id,
    cast(null as bigint) as row_count,
    cast(null as decimal(38, 0)) as checksum,
    cast(null as decimal(38, 0)) as long_text_checksum
where false
