"""What can only be tried over TLS: a private authority, service discovery and impersonation."""

import json
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from harness import loopback, paths, process, tls, zone_trees, zonedrift
from harness.deploy import EMPTY_STATE
from harness.fence import Fence

IAM = "iamcredentials.googleapis.com"


@dataclass(frozen=True)
class Site:
    address: str
    authority: str
    #: The path and the `Authorization` header of each request.
    requests: list[tuple[str, str]]


@contextmanager
def site(folder: Path, answer: Callable[[str], str]) -> Iterator[Site]:
    """Answers by path. As a proxy it forwards nothing, and plays the host that is asked for."""
    certificate, context = tls.certificate(folder, IAM), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.path, certificate.key)
    requests: list[tuple[str, str]] = []

    class Handler(BaseHTTPRequestHandler):
        def setup(self) -> None:
            if self.request.recv(1, socket.MSG_PEEK) == b"C":
                self.request.recv(4096)
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            self.request = context.wrap_socket(self.request, server_side=True)
            super().setup()

        def reply(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append((self.path, self.headers.get("Authorization", "")))
            body = answer(self.path.partition("?")[0]).encode()
            self.send_response_only(HTTPStatus.OK if body else HTTPStatus.NOT_FOUND)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", '"1"')
            self.send_header("Last-Modified", "Tue, 01 Dec 2026 10:00:00 GMT")
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = reply

    with loopback.serving(Handler) as address:
        yield Site(address, str(certificate.path), requests)


def test_aws_ca_bundle_is_trusted_for_the_cloud_and_for_s3(fence: Fence, tmp_path: Path) -> None:
    zone = {"zone_id": "Z1", "name": "example.org"}
    resource = {"mode": "managed", "type": "aws_route53_zone", "name": "main"}
    state = {
        **json.loads(EMPTY_STATE),
        "resources": [{**resource, "instances": [{"attributes": zone}]}],
    }
    with site(tmp_path, lambda path: json.dumps(state) if path == "/states/dns" else "") as aws:
        env = {**fence.env, "AWS_ENDPOINT_URL": f"https://{aws.address}"}
        zonedrift.scan("s3://states/dns", {**env, "AWS_CA_BUNDLE": aws.authority}, expect=2)
        assert any("/hostedzone/Z1" in path for path, _ in aws.requests)


def test_a_host_is_asked_where_its_api_is(fence: Fence, tmp_path: Path) -> None:
    version = {"id": "sv-1", "attributes": {"hosted-state-download-url": "/state"}}
    workspace = {"id": "ws-1", "attributes": {"name": "dns", "locked": False}}
    answers = {
        "/.well-known/terraform.json": {"tfe.v2": "/api/other/"},
        "/api/other/organizations/acme/workspaces/dns": {"data": workspace},
        "/api/other/workspaces/ws-1/current-state-version": {"data": version},
        "/state": json.loads(EMPTY_STATE),
    }
    with site(tmp_path, lambda path: json.dumps(answers[path])) as host:
        (tmp_path / "main.tf").write_text(
            f'terraform {{\ncloud {{\nhostname = "{host.address}"\norganization = "acme"\n'
            'workspaces { name = "dns" }\n}\n}\n'
        )
        (tmp_path / "rc").write_text(f'credentials "{host.address}" {{\ntoken = "mine"\n}}\n')
        env = {**fence.env, "SSL_CERT_FILE": host.authority, "TF_CLI_CONFIG_FILE": "rc"}
        process.run([paths.zonedrift(), "scan"], env, folder=tmp_path)
        assert host.requests[0] == ("/.well-known/terraform.json", "")
        assert host.requests[-1] == ("/state", "Bearer mine")


def test_google_is_read_as_the_impersonated_account(fence: Fence, tmp_path: Path) -> None:
    account = "reader@acme.iam.example.org"
    token = json.dumps({"accessToken": "impersonated", "expireTime": "2999-01-01T00:00:00Z"})
    (tmp_path / "state").write_text(zone_trees.state([zone_trees.grow(0)]))
    with site(tmp_path, lambda path: token if "generateAccessToken" in path else "") as google:
        env = {
            **fence.env,
            **dict.fromkeys(["HTTPS_PROXY", "https_proxy"], f"http://{google.address}"),
            "SSL_CERT_FILE": google.authority,
            "GOOGLE_OAUTH_ACCESS_TOKEN": "own",
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT": account,
            "GOOGLE_DNS_CUSTOM_ENDPOINT": f"https://{google.address}/dns/v1/",
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"https://{google.address}/compute/v1/",
        }
        zonedrift.scan(str(tmp_path / "state"), env, expect=2)
    first, *rest = google.requests
    assert first == (f"/v1/projects/-/serviceAccounts/{account}:generateAccessToken", "Bearer own")
    assert {header for _, header in rest} == {"Bearer impersonated"}
