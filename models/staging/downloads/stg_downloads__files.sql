select
    sha256,
    min(name) as name,
    min(size_bytes) as size_bytes,
    min(format) as format,
    min(export_mode) as export_mode,
    max(obtained_at) as obtained_at
from {{ source('downloads', 'files') }}
group by sha256
