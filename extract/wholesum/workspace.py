"""Opens a session that can replay every domain's journal entries."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.landing.run import RunHandler
from wholesum.landing.session import Session, open_locked_session
from wholesum.registry.rescan import rescan_for_warehouse
from wholesum.replay_policy import DomainReplayPolicy

# By the first word of a run's kind. Imported on demand, so that a command imports only its own domain.
HANDLER_MODULES = {
    "law": "wholesum.law.handlers",
    "fire": "wholesum.fire.handlers",
    "json": "wholesum.json_tables.handlers",
    "files": "wholesum.files.handlers",
    "registry": "wholesum.registry.handlers",
    "validation": "wholesum.validation.handlers",
}


def find_handler(kind: str) -> RunHandler:
    """Return the handler of runs of `kind`. Raises FORMAT-TOO-NEW if there is none."""
    module = HANDLER_MODULES.get(kind.partition(".")[0])
    handler = import_module(module).HANDLERS.get(kind) if module else None
    if handler is None:
        raise WholesumError(
            "FORMAT-TOO-NEW",
            f"The journal contains a run of kind {kind}, which this release does not know.",
            "Upgrade Wholesum.",
        )
    return handler


@contextmanager
def open_session(home: Home) -> Iterator[Session]:
    """Acquire the writer lock of `home`, and yield its session. Any connection can replay a load, so rescan first."""
    with open_locked_session(home, find_handler, DomainReplayPolicy) as session:
        rescan_for_warehouse(session)
        yield session
