# The hooks use .venv, so their versions are those of requirements.lock. `make lint` runs the same checks on every file.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff
        entry: .venv/bin/ruff --fix --exit-non-zero-on-fix
        language: system
        types: [python]
      - id: black
        name: black
        entry: .venv/bin/black --quiet
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^extract/.*\.py$
        pass_filenames: false
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports
        language: system
        files: ^extract/.*\.py$
        pass_filenames: false
      - id: sqlfluff
        name: sqlfluff
        entry: .venv/bin/sqlfluff lint
        language: system
        files: ^(models|macros|tests/singular)/.*\.sql$
