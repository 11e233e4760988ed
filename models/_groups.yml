version: 2

# dbt_project.yml assigns them, by directory. Put your own maintainers here.
groups:
  - {name: law, owner: {name: Law maintainers}}
  - {name: fire, owner: {name: Fire maintainers}}
  - {name: registry, owner: {name: Registry maintainers}}
  - {name: audit, owner: {name: Warehouse maintainers}}
