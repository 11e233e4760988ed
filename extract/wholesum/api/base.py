"""What every method of the API shares: its home, and how it fails."""

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from wholesum.api.results import CommandResult
from wholesum.common.errors import to_user_error
from wholesum.common.home import Home
from wholesum.common.telemetry import disable_telemetry

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class DomainApi:
    """The commands of one domain, on the warehouse of `home`. It keeps no connection or lock between calls."""

    def __init__(self, home: Home) -> None:
        self.home = home
        disable_telemetry()


def to_list(value: Any) -> list[Any]:
    """Return `value` as a list. A single string, number or path is one element."""
    return [value] if isinstance(value, str | int | os.PathLike) else list(value)


@contextmanager
def translate_os_errors() -> Iterator[None]:
    """Raise an `OSError` of the block as a `WholesumError`."""
    try:
        yield
    except BrokenPipeError:
        # It comes from a callback or stream of the caller's.
        raise
    except OSError as error:
        raise to_user_error(error) from error


def api_method(method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorate a public method, so that each of its failures raises a `WholesumError`.

    An `OSError` is translated. If `method` returns a `CommandResult` that has errors, the first of them is raised,
    with the result as its `result` attribute.
    """

    @functools.wraps(method)
    def call_method(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        with translate_os_errors():
            result = method(*arguments, **keywords)
        if isinstance(result, CommandResult):
            result.raise_for_errors()
        return result

    return call_method
