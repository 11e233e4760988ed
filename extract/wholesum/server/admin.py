"""The route that starts an ingest."""

import asyncio
import hmac
import json
import os
import sys
from enum import Enum
from typing import Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConstrainedStr, Extra, Field

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.server.redaction import redact_response
from wholesum.server.status_codes import get_http_status

MIN_TOKEN_LENGTH = 16
bearer = Depends(HTTPBearer(auto_error=False))


class Source(str, Enum):
    """A source that can be downloaded."""

    bris = "bris"
    ssb = "ssb"


class Code(ConstrainedStr):
    """The code of a catalog row. It cannot be a path or a command-line option."""

    regex = r"^\w[\w.-]{0,199}$"


class IngestRequest(BaseModel):
    """Names rows of the catalogs and nothing else. An omitted field selects the planned rows."""

    source: Source
    dims: list[Code] = []
    measures: list[Code] = []
    filters: list[Code] = []
    from_year: int | None = Field(None, ge=1900, le=2999)
    to_year: int | None = Field(None, ge=1900, le=2999)
    daily: bool = False

    class Config:
        extra = Extra.forbid
        # The same as `false`, which FastAPI 0.99.0 cannot put into its OpenAPI.
        schema_extra: dict[str, Any] = {"additionalProperties": {"not": {}}}

    def to_arguments(self) -> tuple[str, ...]:
        """Return the arguments of `fire ingest`. They are equal for two requests that select the same slices."""
        lists = {"dim": self.dims, "measure": self.measures, "filter": self.filters}
        years = {"from": self.from_year, "to": self.to_year}
        return (
            self.source.value,
            *(f"--{option}={code}" for option, codes in lists.items() for code in sorted(set(codes))),
            *(f"--{option}={year}" for option, year in years.items() if year),
            *(["--daily"] if self.daily else []),
        )


def get_admin_token(home: Home) -> str:
    """Return the admin token, which is empty if none is set. Raises BAD-SETTING if it is too short."""
    token = home.settings.server.admin_token
    if 0 < len(token) < MIN_TOKEN_LENGTH:
        raise WholesumError(
            "BAD-SETTING",
            f"The admin token is shorter than {MIN_TOKEN_LENGTH} characters.",
            "Make one with `openssl rand -hex 32`.",
        )
    return token


def create_router(home: Home) -> APIRouter:
    """Return the admin routes for `home`."""
    token = get_admin_token(home)
    running: dict[tuple[str, ...], asyncio.Task[dict[str, Any]]] = {}
    ingest_lock = asyncio.Lock()

    def check_token(credentials: HTTPAuthorizationCredentials | None = bearer) -> None:
        if not token:
            raise HTTPException(403, "This route is closed until the server has WHOLESUM_SERVER_ADMIN_TOKEN.")
        if not credentials or not hmac.compare_digest(credentials.credentials.encode(), token.encode()):
            raise HTTPException(401, "Send the admin token as a bearer token.", {"WWW-Authenticate": "Bearer"})

    async def run_exclusively(arguments: tuple[str, ...]) -> dict[str, Any]:
        try:
            async with ingest_lock:
                return await _run_ingest(home, arguments)
        finally:
            del running[arguments]

    router = APIRouter(prefix="/api/admin", tags=["admin"], dependencies=[Depends(check_token)])

    @router.post(
        "/ingest",
        name="ingest",
        responses={502: {"description": "The run failed, was blocked by the gate or raised an alert."}},
    )
    async def start_ingest(request: IngestRequest) -> JSONResponse:
        """Run `wholesum fire ingest` and return its result. A request that is already running is joined."""
        arguments = request.to_arguments()
        if arguments not in running:
            running[arguments] = asyncio.create_task(run_exclusively(arguments))
        # The run continues if this client disconnects.
        result = await asyncio.shield(running[arguments])
        return JSONResponse(result, _get_result_status(result))

    return router


async def _run_ingest(home: Home, arguments: tuple[str, ...]) -> dict[str, Any]:
    """Run the ingest in a subprocess: dbt keeps global state, which the server's threads must not share."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "wholesum", "fire", "ingest", "--json", *arguments),
        env=os.environ | home.environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
    )
    output, _ = await process.communicate()
    if not output:
        raise WholesumError("WAREHOUSE-BUSY", "The ingest was killed.", "Send the request again to resume it.")
    return redact_response(home, json.loads(output))


def _get_result_status(result: dict[str, Any]) -> int:
    if result["status"] == "ok":
        return 200
    # Without a run's fields, the command stopped before it had a result.
    return 502 if "run_id" in result else get_http_status(result["errors"][0]["code"])
