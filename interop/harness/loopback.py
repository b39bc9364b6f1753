"""Free ports, and an HTTP server that records what it is sent."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    body: str


@dataclass(frozen=True)
class Recorder:
    address: str
    requests: list[Request]

    @property
    def url(self) -> str:
        return f"http://{self.address}"


@contextmanager
def recorder(status: HTTPStatus) -> Iterator[Recorder]:
    """Answers every request with `status`, and forwards none."""
    requests: list[Request] = []
    answer = status.phrase.lower().encode()

    class Handler(BaseHTTPRequestHandler):
        def record(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(Request(self.command, self.path, body.decode(errors="replace")))
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(answer)

        do_CONNECT = do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = record

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield Recorder(f"{HOST}:{server.server_port}", requests)
        finally:
            server.shutdown()
