# Written by `python scripts/compile_live_views.py` from the models. Do not edit.
- schema: app
  name: data_sources
  targets: [duckdb]
  reads: []
  sql: |
    with  __dbt__cte__stg_registry__decisions as (
    select
        dataset_id,
        action,
        user_id,
        user_name,
        reason,
        decided_at,
        run_id
    from "raw_registry"."decisions"
    ),  __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),  __dbt__cte__stg_registry__attempts as (
    with declared as (
        select
            run_id,
            status,
            error_message,
            started_at,
            unnest(from_json(json_extract(cast(payload_json as json) ->> 'registry', 'datasets'), '["JSON"]')) as dataset
        from "raw_landing"."runs"
        where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
    )
    select
        dataset ->> 'id' as id,
        dataset ->> 'filename' as filename,
        dataset ->> 'original_filename' as original_filename,
        dataset ->> 'content_type' as content_type,
        cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
        dataset ->> 'file_hash' as file_hash,
        dataset ->> 'source_type' as source_type,
        dataset ->> 'source_url' as source_url,
        dataset ->> 'part' as part,
        dataset ->> 'schema_name' as schema_name,
        dataset ->> 'table_name' as table_name,
        dataset ->> 'description' as description,
        dataset ->> 'created_by' as created_by,
        dataset ->> 'owner' as owner,
        dataset ->> 'owner_id' as owner_id,
        dataset ->> 'owner_type' as owner_type,
        dataset ->> 'user_name' as user_name,
        dataset ->> 'group_name' as group_name,
        case when status = 'running' then 'pending' else 'failed' end as status,
        error_message,
        started_at as created_at,
        run_id
    from declared
    ),user_decisions as (select * from __dbt__cte__stg_registry__decisions),
    loads as (
        select
                id,
                filename,
                original_filename,
                content_type,
                size_bytes,
                file_hash,
                source_type,
                source_url,
                part,
                schema_name,
                table_name,
                description,
                created_by,
                owner,
                owner_id,
                owner_type,
                created_at,
                run_id,
            row_count,
            scan_status,
            case when withheld_reason is null then 'completed' else 'pending' end as status,
            withheld_reason as error_message
        from __dbt__cte__stg_registry__datasets
        union all
        select
                id,
                filename,
                original_filename,
                content_type,
                size_bytes,
                file_hash,
                source_type,
                source_url,
                part,
                schema_name,
                table_name,
                description,
                created_by,
                owner,
                owner_id,
                owner_type,
                created_at,
                run_id,
            null as row_count,
            'unscanned' as scan_status,
            status,
            error_message
        from __dbt__cte__stg_registry__attempts
        where id not in (select dataset_id from user_decisions where action = 'remove')
    )
    select
            loads.id,
            loads.filename,
            loads.original_filename,
            loads.content_type,
            loads.size_bytes,
            loads.file_hash,
            loads.source_type,
            loads.source_url,
            loads.part,
            loads.schema_name,
            loads.table_name,
            loads.description,
            loads.created_by,
            loads.owner,
            loads.owner_id,
            loads.owner_type,
            loads.created_at,
            loads.run_id,
        loads.row_count,
        loads.status,
        loads.error_message,
        loads.scan_status = 'flagged' as has_pii,
        case when user_decisions.dataset_id is null then loads.scan_status else 'reviewed' end as pii_status,
        coalesce(user_decisions.decided_at, loads.created_at) as updated_at,
        coalesce(user_decisions.user_id, loads.created_by) as updated_by
    from loads
    left join user_decisions on loads.id = user_decisions.dataset_id and user_decisions.action = 'review'
- schema: audit
  name: dataset_reconciliation
  targets: [duckdb]
  reads: []
  sql: |
    with  __dbt__cte__stg_registry__reconciliations as (
    select
        dataset_id,
        domain,
        unit,
        expected,
        landed,
        explained,
        detail
    from "raw_registry"."proofs"
    ),  __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),counts as (select * from __dbt__cte__stg_registry__reconciliations),
    loads as (select * from __dbt__cte__stg_registry__datasets),
    counted as (
        select
            counts.*,
            loads.schema_name || '.' || loads.table_name as subject,
            loads.withheld_reason,
            loads.run_id,
            loads.created_at,
            case when loads.withheld_reason is null then 0 else counts.landed end as withheld,
            counts.expected - counts.landed - counts.explained as unexplained
        from counts
        inner join loads on counts.dataset_id = loads.id
    )
    select
        domain || '|' || dataset_id || '|' || unit as reconciliation_id,
        domain,
        dataset_id as subject_id,
        subject,
        unit,
        cast(expected as decimal(24, 4)) as expected,
        cast(landed - withheld as decimal(24, 4)) as landed,
        cast(explained + withheld as decimal(24, 4)) as explained,
        cast(unexplained as decimal(24, 4)) as unexplained,
        case
            when unexplained != 0 then 'mismatch'
            when withheld_reason is not null then 'incomplete'
            when expected is null then 'unverifiable'
            else 'reconciled'
        end as status,
        coalesce(withheld_reason, detail) as detail,
        run_id,
        created_at as checked_at
    from counted
- schema: app
  name: pii_findings
  targets: [duckdb]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__findings as (
    select
        dataset_id,
        finding_number,
        column_name,
        kind,
        value_count
    from "raw_registry"."findings"
    )select
        dataset_id || '|' || cast(finding_number as text) as finding_id,
        dataset_id,
        column_name,
        kind,
        value_count
    from __dbt__cte__stg_registry__findings
- schema: app
  name: pii_reviews
  targets: [duckdb]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__decisions as (
    select
        dataset_id,
        action,
        user_id,
        user_name,
        reason,
        decided_at,
        run_id
    from "raw_registry"."decisions"
    )select
        dataset_id,
        user_id as reviewed_by,
        reason,
        decided_at as reviewed_at,
        run_id
    from __dbt__cte__stg_registry__decisions
    where action = 'review'
- schema: staging
  name: stg_landing__runs
  targets: [duckdb]
  reads: []
  sql: |
    select
        run_id,
        kind,
        status,
        journal_seq,
        started_at,
        finished_at,
        payload_json,
        result_json,
        error_message
    from "raw_landing"."runs"
- schema: staging
  name: stg_validation__results
  targets: [duckdb]
  reads: []
  sql: |
    select
        run_id || '|' || subject_id || '|' || check_name || '|' || item as validation_id,
        run_id,
        subject_id,
        subject,
        check_name,
        item,
        observed,
        min_value,
        max_value,
        is_passed,
        accepted_by,
        nullif(accepted_reason, '') as accepted_reason
    from "raw_validation"."results"
- schema: app
  name: user_groups
  targets: [duckdb]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),  __dbt__cte__stg_registry__attempts as (
    with declared as (
        select
            run_id,
            status,
            error_message,
            started_at,
            unnest(from_json(json_extract(cast(payload_json as json) ->> 'registry', 'datasets'), '["JSON"]')) as dataset
        from "raw_landing"."runs"
        where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
    )
    select
        dataset ->> 'id' as id,
        dataset ->> 'filename' as filename,
        dataset ->> 'original_filename' as original_filename,
        dataset ->> 'content_type' as content_type,
        cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
        dataset ->> 'file_hash' as file_hash,
        dataset ->> 'source_type' as source_type,
        dataset ->> 'source_url' as source_url,
        dataset ->> 'part' as part,
        dataset ->> 'schema_name' as schema_name,
        dataset ->> 'table_name' as table_name,
        dataset ->> 'description' as description,
        dataset ->> 'created_by' as created_by,
        dataset ->> 'owner' as owner,
        dataset ->> 'owner_id' as owner_id,
        dataset ->> 'owner_type' as owner_type,
        dataset ->> 'user_name' as user_name,
        dataset ->> 'group_name' as group_name,
        case when status = 'running' then 'pending' else 'failed' end as status,
        error_message,
        started_at as created_at,
        run_id
    from declared
    )select
        owner as id,
        group_name as name
    from __dbt__cte__stg_registry__datasets
    where owner is not null
    union
    select
        owner as id,
        group_name as name
    from __dbt__cte__stg_registry__attempts
    where owner is not null
- schema: app
  name: users
  targets: [duckdb]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),  __dbt__cte__stg_registry__attempts as (
    with declared as (
        select
            run_id,
            status,
            error_message,
            started_at,
            unnest(from_json(json_extract(cast(payload_json as json) ->> 'registry', 'datasets'), '["JSON"]')) as dataset
        from "raw_landing"."runs"
        where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
    )
    select
        dataset ->> 'id' as id,
        dataset ->> 'filename' as filename,
        dataset ->> 'original_filename' as original_filename,
        dataset ->> 'content_type' as content_type,
        cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
        dataset ->> 'file_hash' as file_hash,
        dataset ->> 'source_type' as source_type,
        dataset ->> 'source_url' as source_url,
        dataset ->> 'part' as part,
        dataset ->> 'schema_name' as schema_name,
        dataset ->> 'table_name' as table_name,
        dataset ->> 'description' as description,
        dataset ->> 'created_by' as created_by,
        dataset ->> 'owner' as owner,
        dataset ->> 'owner_id' as owner_id,
        dataset ->> 'owner_type' as owner_type,
        dataset ->> 'user_name' as user_name,
        dataset ->> 'group_name' as group_name,
        case when status = 'running' then 'pending' else 'failed' end as status,
        error_message,
        started_at as created_at,
        run_id
    from declared
    ),  __dbt__cte__stg_registry__decisions as (
    select
        dataset_id,
        action,
        user_id,
        user_name,
        reason,
        decided_at,
        run_id
    from "raw_registry"."decisions"
    )select
        created_by as id,
        user_name as name
    from __dbt__cte__stg_registry__datasets
    union
    select
        created_by as id,
        user_name as name
    from __dbt__cte__stg_registry__attempts
    union
    select
        user_id as id,
        user_name as name
    from __dbt__cte__stg_registry__decisions
- schema: audit
  name: validations
  targets: [duckdb]
  reads: []
  sql: |
    with results as (select * from "staging"."stg_validation__results"),
    runs as (select * from "staging"."stg_landing__runs")
    select
        results.validation_id,
        results.subject_id,
        results.subject,
        results.check_name,
        results.item,
        results.observed,
        results.min_value,
        results.max_value,
        case when results.is_passed then 'passed' else 'failed' end as status,
        results.accepted_by,
        results.accepted_reason,
        runs.journal_seq = max(runs.journal_seq) over (partition by results.subject_id) as is_latest,
        results.run_id,
        runs.started_at as checked_at
    from results
    inner join runs on results.run_id = runs.run_id
- schema: app
  name: data_sources
  targets: [postgres]
  reads: []
  sql: |
    with  __dbt__cte__stg_registry__decisions as (
    select
        dataset_id,
        action,
        user_id,
        user_name,
        reason,
        decided_at,
        run_id
    from "raw_registry"."decisions"
    ),  __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),  __dbt__cte__stg_registry__attempts as (
    with declared as (
        select
            run_id,
            status,
            error_message,
            started_at,
            json_array_elements(cast(cast(payload_json as json) ->> 'registry' as json) -> 'datasets') as dataset
        from "raw_landing"."runs"
        where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
    )
    select
        dataset ->> 'id' as id,
        dataset ->> 'filename' as filename,
        dataset ->> 'original_filename' as original_filename,
        dataset ->> 'content_type' as content_type,
        cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
        dataset ->> 'file_hash' as file_hash,
        dataset ->> 'source_type' as source_type,
        dataset ->> 'source_url' as source_url,
        dataset ->> 'part' as part,
        dataset ->> 'schema_name' as schema_name,
        dataset ->> 'table_name' as table_name,
        dataset ->> 'description' as description,
        dataset ->> 'created_by' as created_by,
        dataset ->> 'owner' as owner,
        dataset ->> 'owner_id' as owner_id,
        dataset ->> 'owner_type' as owner_type,
        dataset ->> 'user_name' as user_name,
        dataset ->> 'group_name' as group_name,
        case when status = 'running' then 'pending' else 'failed' end as status,
        error_message,
        started_at as created_at,
        run_id
    from declared
    ),user_decisions as (select * from __dbt__cte__stg_registry__decisions),
    loads as (
        select
                id,
                filename,
                original_filename,
                content_type,
                size_bytes,
                file_hash,
                source_type,
                source_url,
                part,
                schema_name,
                table_name,
                description,
                created_by,
                owner,
                owner_id,
                owner_type,
                created_at,
                run_id,
            row_count,
            scan_status,
            case when withheld_reason is null then 'completed' else 'pending' end as status,
            withheld_reason as error_message
        from __dbt__cte__stg_registry__datasets
        union all
        select
                id,
                filename,
                original_filename,
                content_type,
                size_bytes,
                file_hash,
                source_type,
                source_url,
                part,
                schema_name,
                table_name,
                description,
                created_by,
                owner,
                owner_id,
                owner_type,
                created_at,
                run_id,
            null as row_count,
            'unscanned' as scan_status,
            status,
            error_message
        from __dbt__cte__stg_registry__attempts
        where id not in (select dataset_id from user_decisions where action = 'remove')
    )
    select
            loads.id,
            loads.filename,
            loads.original_filename,
            loads.content_type,
            loads.size_bytes,
            loads.file_hash,
            loads.source_type,
            loads.source_url,
            loads.part,
            loads.schema_name,
            loads.table_name,
            loads.description,
            loads.created_by,
            loads.owner,
            loads.owner_id,
            loads.owner_type,
            loads.created_at,
            loads.run_id,
        loads.row_count,
        loads.status,
        loads.error_message,
        loads.scan_status = 'flagged' as has_pii,
        case when user_decisions.dataset_id is null then loads.scan_status else 'reviewed' end as pii_status,
        coalesce(user_decisions.decided_at, loads.created_at) as updated_at,
        coalesce(user_decisions.user_id, loads.created_by) as updated_by
    from loads
    left join user_decisions on loads.id = user_decisions.dataset_id and user_decisions.action = 'review'
- schema: audit
  name: dataset_reconciliation
  targets: [postgres]
  reads: []
  sql: |
    with  __dbt__cte__stg_registry__reconciliations as (
    select
        dataset_id,
        domain,
        unit,
        expected,
        landed,
        explained,
        detail
    from "raw_registry"."proofs"
    ),  __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),counts as (select * from __dbt__cte__stg_registry__reconciliations),
    loads as (select * from __dbt__cte__stg_registry__datasets),
    counted as (
        select
            counts.*,
            loads.schema_name || '.' || loads.table_name as subject,
            loads.withheld_reason,
            loads.run_id,
            loads.created_at,
            case when loads.withheld_reason is null then 0 else counts.landed end as withheld,
            counts.expected - counts.landed - counts.explained as unexplained
        from counts
        inner join loads on counts.dataset_id = loads.id
    )
    select
        domain || '|' || dataset_id || '|' || unit as reconciliation_id,
        domain,
        dataset_id as subject_id,
        subject,
        unit,
        cast(expected as decimal(24, 4)) as expected,
        cast(landed - withheld as decimal(24, 4)) as landed,
        cast(explained + withheld as decimal(24, 4)) as explained,
        cast(unexplained as decimal(24, 4)) as unexplained,
        case
            when unexplained != 0 then 'mismatch'
            when withheld_reason is not null then 'incomplete'
            when expected is null then 'unverifiable'
            else 'reconciled'
        end as status,
        coalesce(withheld_reason, detail) as detail,
        run_id,
        created_at as checked_at
    from counted
- schema: app
  name: pii_findings
  targets: [postgres]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__findings as (
    select
        dataset_id,
        finding_number,
        column_name,
        kind,
        value_count
    from "raw_registry"."findings"
    )select
        dataset_id || '|' || cast(finding_number as text) as finding_id,
        dataset_id,
        column_name,
        kind,
        value_count
    from __dbt__cte__stg_registry__findings
- schema: app
  name: pii_reviews
  targets: [postgres]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__decisions as (
    select
        dataset_id,
        action,
        user_id,
        user_name,
        reason,
        decided_at,
        run_id
    from "raw_registry"."decisions"
    )select
        dataset_id,
        user_id as reviewed_by,
        reason,
        decided_at as reviewed_at,
        run_id
    from __dbt__cte__stg_registry__decisions
    where action = 'review'
- schema: staging
  name: stg_landing__runs
  targets: [postgres]
  reads: []
  sql: |
    select
        run_id,
        kind,
        status,
        journal_seq,
        started_at,
        finished_at,
        payload_json,
        result_json,
        error_message
    from "raw_landing"."runs"
- schema: staging
  name: stg_validation__results
  targets: [postgres]
  reads: []
  sql: |
    select
        run_id || '|' || subject_id || '|' || check_name || '|' || item as validation_id,
        run_id,
        subject_id,
        subject,
        check_name,
        item,
        observed,
        min_value,
        max_value,
        is_passed,
        accepted_by,
        nullif(accepted_reason, '') as accepted_reason
    from "raw_validation"."results"
- schema: app
  name: user_groups
  targets: [postgres]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),  __dbt__cte__stg_registry__attempts as (
    with declared as (
        select
            run_id,
            status,
            error_message,
            started_at,
            json_array_elements(cast(cast(payload_json as json) ->> 'registry' as json) -> 'datasets') as dataset
        from "raw_landing"."runs"
        where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
    )
    select
        dataset ->> 'id' as id,
        dataset ->> 'filename' as filename,
        dataset ->> 'original_filename' as original_filename,
        dataset ->> 'content_type' as content_type,
        cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
        dataset ->> 'file_hash' as file_hash,
        dataset ->> 'source_type' as source_type,
        dataset ->> 'source_url' as source_url,
        dataset ->> 'part' as part,
        dataset ->> 'schema_name' as schema_name,
        dataset ->> 'table_name' as table_name,
        dataset ->> 'description' as description,
        dataset ->> 'created_by' as created_by,
        dataset ->> 'owner' as owner,
        dataset ->> 'owner_id' as owner_id,
        dataset ->> 'owner_type' as owner_type,
        dataset ->> 'user_name' as user_name,
        dataset ->> 'group_name' as group_name,
        case when status = 'running' then 'pending' else 'failed' end as status,
        error_message,
        started_at as created_at,
        run_id
    from declared
    )select
        owner as id,
        group_name as name
    from __dbt__cte__stg_registry__datasets
    where owner is not null
    union
    select
        owner as id,
        group_name as name
    from __dbt__cte__stg_registry__attempts
    where owner is not null
- schema: app
  name: users
  targets: [postgres]
  reads: []
  sql: |
    with __dbt__cte__stg_registry__datasets as (
    select
        id,
        filename,
        original_filename,
        content_type,
        size_bytes,
        file_hash,
        source_type,
        source_url,
        part,
        schema_name,
        table_name,
        description,
        created_by,
        owner,
        owner_id,
        owner_type,
        user_name,
        group_name,
        row_count,
        scan_status,
        withheld_reason,
        created_at,
        run_id
    from "raw_registry"."datasets"
    ),  __dbt__cte__stg_registry__attempts as (
    with declared as (
        select
            run_id,
            status,
            error_message,
            started_at,
            json_array_elements(cast(cast(payload_json as json) ->> 'registry' as json) -> 'datasets') as dataset
        from "raw_landing"."runs"
        where status != 'completed' and split_part(kind, '.', 1) in ('files', 'json')
    )
    select
        dataset ->> 'id' as id,
        dataset ->> 'filename' as filename,
        dataset ->> 'original_filename' as original_filename,
        dataset ->> 'content_type' as content_type,
        cast(dataset ->> 'size_bytes' as bigint) as size_bytes,
        dataset ->> 'file_hash' as file_hash,
        dataset ->> 'source_type' as source_type,
        dataset ->> 'source_url' as source_url,
        dataset ->> 'part' as part,
        dataset ->> 'schema_name' as schema_name,
        dataset ->> 'table_name' as table_name,
        dataset ->> 'description' as description,
        dataset ->> 'created_by' as created_by,
        dataset ->> 'owner' as owner,
        dataset ->> 'owner_id' as owner_id,
        dataset ->> 'owner_type' as owner_type,
        dataset ->> 'user_name' as user_name,
        dataset ->> 'group_name' as group_name,
        case when status = 'running' then 'pending' else 'failed' end as status,
        error_message,
        started_at as created_at,
        run_id
    from declared
    ),  __dbt__cte__stg_registry__decisions as (
    select
        dataset_id,
        action,
        user_id,
        user_name,
        reason,
        decided_at,
        run_id
    from "raw_registry"."decisions"
    )select
        created_by as id,
        user_name as name
    from __dbt__cte__stg_registry__datasets
    union
    select
        created_by as id,
        user_name as name
    from __dbt__cte__stg_registry__attempts
    union
    select
        user_id as id,
        user_name as name
    from __dbt__cte__stg_registry__decisions
- schema: audit
  name: validations
  targets: [postgres]
  reads: []
  sql: |
    with results as (select * from "staging"."stg_validation__results"),
    runs as (select * from "staging"."stg_landing__runs")
    select
        results.validation_id,
        results.subject_id,
        results.subject,
        results.check_name,
        results.item,
        results.observed,
        results.min_value,
        results.max_value,
        case when results.is_passed then 'passed' else 'failed' end as status,
        results.accepted_by,
        results.accepted_reason,
        runs.journal_seq = max(runs.journal_seq) over (partition by results.subject_id) as is_latest,
        results.run_id,
        runs.started_at as checked_at
    from results
    inner join runs on results.run_id = runs.run_id
- schema: audit
  name: reconciliation
  targets: [duckdb, postgres]
  reads: [dataset_reconciliation, fire_reconciliation, law_reconciliation]
  sql: |
    select
        cast(null as text) as reconciliation_id,
        cast(null as text) as domain,
        cast(null as text) as subject_id,
        cast(null as text) as subject,
        cast(null as text) as unit,
        cast(null as decimal(24, 4)) as expected,
        cast(null as decimal(24, 4)) as landed,
        cast(null as decimal(24, 4)) as explained,
        cast(null as decimal(24, 4)) as unexplained,
        cast(null as text) as status,
        cast(null as text) as detail,
        cast(null as text) as run_id,
        cast(null as timestamptz) as checked_at
    where false
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."law_reconciliation"
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."fire_reconciliation"
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."dataset_reconciliation"
- schema: audit
  name: violations
  targets: [duckdb, postgres]
  reads: [fire_violations, law_violations]
  sql: |
    select
        cast(null as text) as domain,
        cast(null as text) as rule,
        cast(null as text) as subject_id,
        cast(null as text) as severity,
        cast(null as text) as message,
        cast(null as text) as hint
    where false
        union all
        select
            domain,
            rule,
            subject_id,
            severity,
            message,
            hint
        from "audit"."law_violations"
        union all
        select
            domain,
            rule,
            subject_id,
            severity,
            message,
            hint
        from "audit"."fire_violations"
- schema: audit
  name: reconciliation
  targets: [duckdb, postgres]
  reads: [dataset_reconciliation, law_reconciliation]
  sql: |
    select
        cast(null as text) as reconciliation_id,
        cast(null as text) as domain,
        cast(null as text) as subject_id,
        cast(null as text) as subject,
        cast(null as text) as unit,
        cast(null as decimal(24, 4)) as expected,
        cast(null as decimal(24, 4)) as landed,
        cast(null as decimal(24, 4)) as explained,
        cast(null as decimal(24, 4)) as unexplained,
        cast(null as text) as status,
        cast(null as text) as detail,
        cast(null as text) as run_id,
        cast(null as timestamptz) as checked_at
    where false
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."law_reconciliation"
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."dataset_reconciliation"
- schema: audit
  name: violations
  targets: [duckdb, postgres]
  reads: [law_violations]
  sql: |
    select
        cast(null as text) as domain,
        cast(null as text) as rule,
        cast(null as text) as subject_id,
        cast(null as text) as severity,
        cast(null as text) as message,
        cast(null as text) as hint
    where false
        union all
        select
            domain,
            rule,
            subject_id,
            severity,
            message,
            hint
        from "audit"."law_violations"
- schema: audit
  name: reconciliation
  targets: [duckdb, postgres]
  reads: [dataset_reconciliation, fire_reconciliation]
  sql: |
    select
        cast(null as text) as reconciliation_id,
        cast(null as text) as domain,
        cast(null as text) as subject_id,
        cast(null as text) as subject,
        cast(null as text) as unit,
        cast(null as decimal(24, 4)) as expected,
        cast(null as decimal(24, 4)) as landed,
        cast(null as decimal(24, 4)) as explained,
        cast(null as decimal(24, 4)) as unexplained,
        cast(null as text) as status,
        cast(null as text) as detail,
        cast(null as text) as run_id,
        cast(null as timestamptz) as checked_at
    where false
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."fire_reconciliation"
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."dataset_reconciliation"
- schema: audit
  name: violations
  targets: [duckdb, postgres]
  reads: [fire_violations]
  sql: |
    select
        cast(null as text) as domain,
        cast(null as text) as rule,
        cast(null as text) as subject_id,
        cast(null as text) as severity,
        cast(null as text) as message,
        cast(null as text) as hint
    where false
        union all
        select
            domain,
            rule,
            subject_id,
            severity,
            message,
            hint
        from "audit"."fire_violations"
- schema: audit
  name: reconciliation
  targets: [duckdb, postgres]
  reads: [dataset_reconciliation]
  sql: |
    select
        cast(null as text) as reconciliation_id,
        cast(null as text) as domain,
        cast(null as text) as subject_id,
        cast(null as text) as subject,
        cast(null as text) as unit,
        cast(null as decimal(24, 4)) as expected,
        cast(null as decimal(24, 4)) as landed,
        cast(null as decimal(24, 4)) as explained,
        cast(null as decimal(24, 4)) as unexplained,
        cast(null as text) as status,
        cast(null as text) as detail,
        cast(null as text) as run_id,
        cast(null as timestamptz) as checked_at
    where false
        union all
        select
            reconciliation_id,
            domain,
            subject_id,
            subject,
            unit,
            expected,
            landed,
            explained,
            unexplained,
            status,
            detail,
            run_id,
            checked_at
        from "audit"."dataset_reconciliation"
- schema: audit
  name: violations
  targets: [duckdb, postgres]
  reads: []
  sql: |
    select
        cast(null as text) as domain,
        cast(null as text) as rule,
        cast(null as text) as subject_id,
        cast(null as text) as severity,
        cast(null as text) as message,
        cast(null as text) as hint
    where false
