"""Runs the application with uvicorn."""

import socket
from collections.abc import Callable

import uvicorn

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.server.app import LOOPBACK_NAMES, create_app


def run_server(home: Home, host: str, port: int, on_listening: Callable[[str], None]) -> None:
    """Serve the HTTP API of `home` until SIGINT or SIGTERM. `on_listening` receives the URL once `port` is open."""
    app = create_app(home, loopback_only=host in LOOPBACK_NAMES)
    # asyncio disables Nagle's algorithm only on a socket that names its protocol.
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((host, port))
            listener.listen()
        except OSError as error:
            message = f"Cannot listen on {host} port {port}: {error.strerror}."
            raise WholesumError("CANNOT-LISTEN", message, "Choose another --port or --host.") from error
        on_listening(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
