"""Selects the parser of a response."""

from collections.abc import Callable
from typing import NamedTuple

from wholesum.fire.responses import ArchivedResponse, BodyLoader
from wholesum.fire.slices import Slice
from wholesum.fire.sources.brask.parser import parse_slices as parse_brask_slices
from wholesum.fire.sources.bris.parser import parse_days, parse_missions, parse_years
from wholesum.fire.sources.ssb.parser import parse_table

# The keys are stored in the journal.
PARSERS: dict[str, Callable[[ArchivedResponse, BodyLoader], list[Slice]]] = {
    "bris.years": parse_years,
    "bris.days": parse_days,
    "bris.missions": parse_missions,
    "brask.cross_table": parse_brask_slices,
    "ssb.table": parse_table,
}


class ParsedResponse(NamedTuple):
    """A response and the slices that it contains."""

    response: ArchivedResponse
    slices: list[Slice]


def parse_response(response: ArchivedResponse, load_body: BodyLoader) -> ParsedResponse:
    """Parse `response` into slices and check their limits. `load_body` returns a body by its SHA-256."""
    slices = PARSERS[response.parser](response, load_body)
    for slice_ in slices:
        slice_.check_limits(response.name)
    return ParsedResponse(response, slices)
