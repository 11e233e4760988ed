"""The Jinja context in which sqlfluff renders SQL: the project's macros, and stubs of what dbt provides to them.

sqlfluff's own macro loader has no `return` or `adapter.dispatch`, and lets a macro call only those in its own file. Its
dbt templater fails on dbt 1.5.2. sqlfluff takes this module's globals as the context.
"""

import re
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from sqlfluff.core.templaters.jinja import JinjaTemplater

_DIALECT = "postgres"
_MACRO_PATHS = {
    name: path
    for path in (Path(__file__).resolve().parents[2] / "macros").rglob("*.sql")
    for name in re.findall(r"\{%-?\s*macro\s+(\w+)", path.read_text("utf-8"))
}


class _MacroReturn(Exception):
    """Carries the value of dbt's `return`."""


def _raise_return(value: Any) -> None:
    raise _MacroReturn(value)


@cache
def _load_macros(path: Path) -> Any:
    source = re.sub(r"(?s)\{%-?\s*materialization\b.*?endmaterialization\s*-?%\}", "", path.read_text("utf-8"))
    return jinja2.Environment(extensions=["jinja2.ext.do"]).from_string(source, _context).module


def _call_macro(name: str, /, *arguments: Any, **options: Any) -> Any:
    try:
        return getattr(_load_macros(_MACRO_PATHS[name]), name)(*arguments, **options)
    except _MacroReturn as result:
        return result.args[0]


def _dispatch_macro(name: str, macro_namespace: str | None = None) -> Any:
    return _context.get(f"{_DIALECT}__{name}") or _context[f"default__{name}"]


_context: dict[str, Any] = {
    **JinjaTemplater._generate_dbt_builtins(),
    **{name: partial(_call_macro, name) for name in _MACRO_PATHS},
    "return": _raise_return,
    "adapter": SimpleNamespace(dispatch=_dispatch_macro, quote=lambda name: f'"{name}"'),
    "load_relation": lambda relation: relation,
    "execute": False,
    "flags": {"WHICH": "build"},
    "target": {"type": _DIALECT},
    "invocation_id": "linted",
}
globals().update(_context)
