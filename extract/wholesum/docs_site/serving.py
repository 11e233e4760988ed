"""Serves a temporary copy of the site, so that no request can reach the home, its database or its lock."""

import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.staticfiles import StaticFiles

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.docs_site.building import export_site

LOOPBACK = "127.0.0.1"
RESPONSE_HEADERS = [("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff")]


def serve_site(home: Home, port: int, print_message: Callable[[str], None]) -> str:
    """Build the site, serve it on the loopback `port` until SIGINT or SIGTERM, and return the URL that it had."""
    # The port is bound first, so that a port in use is reported before the build.
    with _create_listener(port) as listener, tempfile.TemporaryDirectory(prefix="wholesum-docs-") as directory:
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print_message("Building the site.")
        for warning in export_site(home, Path(directory)):
            print_message(warning)
        app = Starlette()
        app.mount("/", StaticFiles(directory=directory, html=True))
        # The host check prevents DNS rebinding, by which another site's page could read this one.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
        config = uvicorn.Config(app, lifespan="off", log_level="warning", headers=RESPONSE_HEADERS)
        with suppress(KeyboardInterrupt):
            print_message(f"Serving {url} until Ctrl-C.")
            uvicorn.Server(config).run([listener])
    return url


def _create_listener(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise WholesumError(
            "PORT-UNAVAILABLE",
            f"Port {port} cannot be used: {os.strerror(error.errno)}.",
            "Name another with --port, or take any free one with --port 0.",
        ) from error
