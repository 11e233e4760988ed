"""The FastAPI application: routes, middleware and error responses."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.server import admin, read_routes
from wholesum.server.status_codes import get_http_status

MAX_BODY_BYTES = 64 * 1024
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
# Starlette cuts the Host header at its first colon, so `[::1]` is compared as `[`. No DNS name starts with a bracket.
ALLOWED_HOSTS = ("127.0.0.1", "localhost", "[")


def create_app(home: Home, loopback_only: bool = True) -> FastAPI:
    """Return the HTTP API of `home`. With `loopback_only`, it rejects requests for any other host name."""
    # The interactive pages are disabled, as they load their scripts from a CDN.
    app = FastAPI(title="Wholesum", version=version("wholesum"), docs_url=None, redoc_url=None)
    app.include_router(read_routes.create_router(home))
    app.include_router(admin.create_router(home))
    app.add_middleware(RequestLimitMiddleware)
    if loopback_only:
        # Prevents DNS rebinding, by which a web page could read a server on 127.0.0.1.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=ALLOWED_HOSTS)
    app.add_exception_handler(WholesumError, _handle_error)
    return app


def _handle_error(request: Request, error: WholesumError) -> JSONResponse:
    return _make_error_response(get_http_status(error.code), error)


def _make_error_response(status: int, error: WholesumError) -> JSONResponse:
    return JSONResponse({"status": "error", "errors": [error.to_dict()]}, status)


class RequestLimitMiddleware:
    """Rejects a request whose body is over `MAX_BODY_BYTES` or has no stated length, before the body is read."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Respond with 413, or pass the request to the application."""
        handler = self.app
        if scope["type"] == "http":
            headers = Request(scope).headers
            if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
                message = f"A request body must state its length, of at most {MAX_BODY_BYTES} bytes."
                handler = _make_error_response(
                    413, WholesumError("BODY-TOO-LARGE", message, "Send a shorter selection.")
                )
        await handler(scope, receive, send)
