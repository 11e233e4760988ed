-- With two parents, a failure here skips no audit view, so a red build still shows why.
-- The shared views must not be parents: building another domain would then select this test.
-- depends_on: {{ ref('law_reconciliation') }}
select * from {{ ref('law_violations') }}
where severity = 'error'
