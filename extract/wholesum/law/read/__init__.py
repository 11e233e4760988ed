"""Read queries on the published `law` tables."""

from wholesum.law.read.state import ActState, NodeState, resolve_state

__all__ = ["ActState", "NodeState", "resolve_state"]
