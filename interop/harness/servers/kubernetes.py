"""kube-apiserver on etcd, with RBAC. Secrets and Leases need no more of a cluster."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import loopback, paths, process, tls, wait
from harness.backends import SECRET, Backend, Served, Site

READER_TOKEN = f"{SECRET}-of-reader"
RBAC = "apis/rbac.authorization.k8s.io/v1/namespaces/infra"
LISTS = ["api/v1/namespaces/infra/secrets", "apis/coordination.k8s.io/v1/namespaces/infra/leases"]
RULES = [
    {"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]},
    {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get"]},
]


@contextmanager
def running(site: Site) -> Iterator[Served]:
    certificate = tls.certificate(site.folder)
    with _etcd(site) as etcd, _api_server(site, etcd.url, certificate) as server:
        host = f"https://{loopback.HOST}:{server.port}"

        def call(method: str, path: str, body: object = None) -> Any:
            headers = {"Authorization": f"Bearer {SECRET}"}
            answer = loopback.call(method, f"{host}/{path}", headers, body, certificate.trusted())
            return json.loads(answer)

        named = {"metadata": {"name": "infra"}}
        wait.until_accepted("the API server", lambda: call("POST", "api/v1/namespaces", named))
        call("POST", f"{RBAC}/roles", {**named, "rules": RULES})
        role, user = {"kind": "Role", "name": "infra"}, {"kind": "User", "name": "reader"}
        call("POST", f"{RBAC}/rolebindings", {**named, "roleRef": role, "subjects": [user]})

        kubeconfig = site.folder / "kubeconfig"
        kubeconfig.write_text(_kubeconfig(host, certificate))
        block = {"config_path": str(kubeconfig), "namespace": "infra", "secret_suffix": "dns"}
        authority = certificate.path.read_text()
        yield Served(
            Backend("kubernetes", block, "kubernetes://infra/dns"),
            reader={"host": host, "cluster_ca_certificate": authority, "token": READER_TOKEN},
            contents=lambda: {
                item["metadata"]["name"]: item["metadata"]["resourceVersion"]
                for path in LISTS
                for item in call("GET", path)["items"]
            },
            large_state_shows_as="-part-1",
        )


def _kubeconfig(host: str, certificate: tls.Certificate) -> str:
    cluster = {"server": host, "certificate-authority": str(certificate.path)}
    return json.dumps(
        {
            "current-context": "interop",
            "contexts": [{"name": "interop", "context": {"cluster": "local", "user": "owner"}}],
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "owner", "user": {"token": SECRET}}],
        }
    )


@contextmanager
def _etcd(site: Site) -> Iterator[process.Server]:
    port = loopback.free_port()
    clients, peers = (f"http://{loopback.HOST}:{each}" for each in [port, loopback.free_port()])
    command: process.Command = [
        paths.conda("bin", "etcd"),
        f"--data-dir={site.folder / 'etcd'}",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    with process.server(command, site.env, port, site.folder / "etcd.log") as server:
        yield server


@contextmanager
def _api_server(site: Site, etcd: str, certificate: tls.Certificate) -> Iterator[process.Server]:
    port, tokens = loopback.free_port(), site.folder / "tokens.csv"
    tokens.write_text(f"{SECRET},owner,1,system:masters\n{READER_TOKEN},reader,2\n")
    command: process.Command = [
        paths.conda("bin", "kube-apiserver"),
        f"--etcd-servers={etcd}",
        f"--bind-address={loopback.HOST}",
        f"--advertise-address={loopback.HOST}",
        f"--secure-port={port}",
        f"--tls-cert-file={certificate.path}",
        f"--tls-private-key-file={certificate.key}",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=192.0.2.0/24",
        "--service-account-issuer=interop",
        f"--service-account-key-file={certificate.key}",
        f"--service-account-signing-key-file={certificate.key}",
    ]
    with process.server(command, site.env, port, site.folder / "kube-apiserver.log") as server:
        yield server
        # A graceful stop takes it many seconds.
        server.process.kill()
