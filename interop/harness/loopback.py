"""Free ports, and HTTP on the loopback address."""

import json
import socket
import ssl
import threading
import urllib.request
from collections.abc import Iterator, Mapping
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


def call(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: object = None,
    tls: ssl.SSLContext | None = None,
) -> str:
    """Sends `body` as JSON, past any proxy. A status of 400 or more raises `HTTPError`."""
    data = None if body is None else json.dumps(body).encode()
    all_headers = {"Content-Type": "application/json", **headers}
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    with opener.open(
        urllib.request.Request(url, data, all_headers, method=method), timeout=30
    ) as answer:
        return str(answer.read().decode())


@contextmanager
def serving(
    handler: type[BaseHTTPRequestHandler], tls: ssl.SSLContext | None = None
) -> Iterator[str]:
    """Yields the address."""
    with ThreadingHTTPServer((HOST, 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{HOST}:{server.server_port}"
        finally:
            server.shutdown()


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

    with serving(Handler) as address:
        yield Recorder(address, requests)
