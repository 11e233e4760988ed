"""An HTTP server on loopback whose responses come from a function."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query_string: str
    headers: Message
    body: bytes

    @property
    def query(self):
        return dict(parse_qsl(self.query_string))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """`body` is bytes, text, or a value to send as JSON. `cut_at` drops the connection after so many bytes."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None


@contextmanager
def serve_loopback(respond):
    """Yields the base URL of a server that answers each `Request` with `respond`'s `Response`."""

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            response = respond(Request(self.command, url.path, url.query, self.headers, body))
            content, headers = response.body, response.headers
            if not isinstance(content, bytes | str):
                content, headers = json.dumps(content), {"Content-Type": "application/json", **headers}
            content = content.encode() if isinstance(content, str) else content
            # The client may be a process that a test has just killed.
            with suppress(ConnectionError):
                self.send_response(response.status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content[: response.cut_at])

        do_GET = do_POST = do_PUT = handle_request

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
