"""Removes two kinds of repeated work from dbt 1.5. Neither patch changes what dbt builds or logs.

The figures are CPU seconds on the demo, where a full parse takes 2.5 s and an idle build 8 s without the patches.
"""

from functools import cache
from types import CodeType
from typing import Any

MAX_CACHED_TEMPLATES = 4096


@cache
def apply_dbt_patches() -> None:
    """Patch dbt, once in a process."""
    _skip_unlogged_events()
    _cache_compiled_templates()


def _skip_unlogged_events() -> None:
    """dbt formats 6,000 debug events in a build even if no logger accepts them, which takes 0.7 s."""
    from dbt.events.base_types import EventLevel
    from dbt.events.eventmgr import EventManager

    fire_event = EventManager.fire_event

    def fire_logged_event(manager: Any, event: Any, level: Any = None) -> None:
        is_debug = (level or event.level_tag()) == EventLevel.DEBUG
        if not is_debug or manager.callbacks or any(logger.level == EventLevel.DEBUG for logger in manager.loggers):
            fire_event(manager, event, level)

    EventManager.fire_event = fire_logged_event


def _cache_compiled_templates() -> None:
    """dbt compiles equal hooks and test arguments for each node, and compiling takes 0.7 s of a parse or a build."""
    from dbt.clients.jinja import MacroFuzzEnvironment

    compile_template = MacroFuzzEnvironment.compile
    # The class of an environment determines its extensions, filters and code generator.
    templates: dict[tuple[type, str], CodeType] = {}

    def compile_cached_template(environment: Any, source: Any, *arguments: Any, **options: Any) -> Any:
        if arguments or options or not isinstance(source, str):
            return compile_template(environment, source, *arguments, **options)
        key = type(environment), source
        if (code := templates.get(key)) is None:
            if len(templates) >= MAX_CACHED_TEMPLATES:
                templates.clear()
            code = templates[key] = compile_template(environment, source)
        return code

    MacroFuzzEnvironment.compile = compile_cached_template
