version: 2

models:
  - name: stg_downloads__files
    description: One row for each downloaded ZIP, with the last time at which it was obtained.

  - name: stg_downloads__update_notices
    description: One row for each publication and day on which the service says that it was amended.
