"""Azurite's blob service.

Terraform has no setting for a blob endpoint. It asks a metadata host for the cloud's domain, and
puts the account before that. So the domain here is one that resolves nowhere, and Terraform's proxy
leads it to Azurite.
"""

import base64
import hashlib
import hmac
import json
import select
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlencode

from harness import loopback, paths, process, tls
from harness.backends import SECRET, Backend, Served, Site

ACCOUNT = "acme"
KEY = base64.b64encode(SECRET.encode()).decode()
DOMAIN = "azurite.test"
BLOB_HOST = f"{ACCOUNT}.blob.{DOMAIN}"
METADATA = {
    "name": "Azurite",
    "resourceManager": f"https://management.{DOMAIN}/",
    "microsoftGraphResourceId": f"https://graph.{DOMAIN}/",
    "authentication": {
        "loginEndpoint": f"https://login.{DOMAIN}",
        "audiences": [f"https://management.{DOMAIN}/"],
        "tenant": "common",
        "identityProvider": "AAD",
    },
    "suffixes": {"storage": DOMAIN},
}


@contextmanager
def running(site: Site) -> Iterator[Served]:
    port, certificate = loopback.free_port(), tls.certificate(site.folder, BLOB_HOST)
    command: process.Command = [
        paths.conda("bin", "node"),
        paths.azurite("azurite-blob"),
        "--disableTelemetry",
        "--inMemoryPersistence",
        "--skipApiVersionCheck",
        f"--blobHost={loopback.HOST}",
        f"--blobPort={port}",
        f"--cert={certificate.path}",
        f"--key={certificate.key}",
    ]
    env = {**site.env, "AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"}
    with (
        process.server(command, env, port, site.folder / "azurite.log"),
        _metadata_host(certificate) as metadata_host,
        _tunnel_to(port) as proxy,
    ):
        endpoint = f"https://{loopback.HOST}:{port}/{ACCOUNT}"

        def call(method: str, query: str) -> str:
            url = f"{endpoint}/states?restype=container{query}&{_sas('rwlc')}"
            return loopback.call(method, url, {}, None, certificate.trusted())

        call("PUT", "")
        block = {
            "storage_account_name": ACCOUNT,
            "container_name": "states",
            "key": "dns.tfstate",
            "access_key": KEY,
            "metadata_host": metadata_host,
        }
        variables = {
            "SSL_CERT_FILE": str(certificate.path),
            "HTTPS_PROXY": f"http://{proxy}",
            "AZURE_STORAGE_SERVICE_ENDPOINT": endpoint,
        }
        yield Served(
            Backend("azurerm", block, f"azurerm://states@{ACCOUNT}/dns.tfstate", variables),
            reader={"sas_token": _sas("rl")},
            contents=lambda: call("GET", "&comp=list&include=metadata,snapshots"),
        )


def _sas(permissions: str) -> str:
    fields = {"sp": permissions, "ss": "b", "srt": "co", "st": "", "se": "2099-01-01T00:00:00Z"}
    fields |= {"sip": "", "spr": "", "sv": "2019-12-12"}
    text = "\n".join([ACCOUNT, *fields.values(), ""])
    fields["sig"] = base64.b64encode(
        hmac.digest(base64.b64decode(KEY), text.encode(), hashlib.sha256)
    ).decode()
    return urlencode({name: value for name, value in fields.items() if value})


@contextmanager
def _metadata_host(certificate: tls.Certificate) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            answer = json.dumps(METADATA).encode()
            self.send_response_only(HTTPStatus.OK)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.path, certificate.key)
    with loopback.serving(Handler, context) as address:
        yield address


@contextmanager
def _tunnel_to(port: int) -> Iterator[str]:
    """A proxy that leads the blob host to `port`, and refuses every other."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self) -> None:
            allowed = self.path == f"{BLOB_HOST}:443"
            self.send_response_only(HTTPStatus.OK if allowed else HTTPStatus.FORBIDDEN)
            self.end_headers()
            if allowed:
                with socket.create_connection((loopback.HOST, port)) as azurite:
                    _relay(self.connection, azurite)

    with loopback.serving(Handler) as address:
        yield address


def _relay(one: socket.socket, other: socket.socket) -> None:
    with suppress(ConnectionError):
        while True:
            for source in select.select([one, other], [], [])[0]:
                if not (data := source.recv(1 << 16)):
                    return
                (other if source is one else one).sendall(data)
