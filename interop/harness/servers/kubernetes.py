"""kube-apiserver on etcd, with RBAC. It stores and admits objects, and runs no pod."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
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


@dataclass(frozen=True)
class Cluster:
    host: str
    certificate: tls.Certificate
    #: Signs in as the cluster's owner, as `call` does.
    kubeconfig: Path

    def call(self, method: str, path: str, body: object = None) -> Any:
        url, headers = f"{self.host}/{path}", {"Authorization": f"Bearer {SECRET}"}
        return json.loads(loopback.call(method, url, headers, body, self.certificate.trusted()))

    def create_namespace(self, name: str, labels: Mapping[str, str]) -> None:
        body = {"metadata": {"name": name, "labels": labels}}
        wait.until_accepted("the API server", lambda: self.call("POST", "api/v1/namespaces", body))


@contextmanager
def cluster(folder: Path, env: process.Env) -> Iterator[Cluster]:
    certificate = tls.certificate(folder)
    with _etcd(folder, env) as etcd, _api_server(folder, env, etcd.url, certificate) as server:
        host, kubeconfig = f"https://{loopback.HOST}:{server.port}", folder / "kubeconfig"
        kubeconfig.write_text(_kubeconfig(host, certificate))
        yield Cluster(host, certificate, kubeconfig)


@contextmanager
def running(site: Site) -> Iterator[Served]:
    with cluster(site.folder, site.env) as api:
        api.create_namespace("infra", {})
        named = {"metadata": {"name": "infra"}}
        api.call("POST", f"{RBAC}/roles", {**named, "rules": RULES})
        role, user = {"kind": "Role", "name": "infra"}, {"kind": "User", "name": "reader"}
        api.call("POST", f"{RBAC}/rolebindings", {**named, "roleRef": role, "subjects": [user]})

        block = {"config_path": str(api.kubeconfig), "namespace": "infra", "secret_suffix": "dns"}
        authority = api.certificate.path.read_text()
        yield Served(
            Backend("kubernetes", block, "kubernetes://infra/dns"),
            reader={"host": api.host, "cluster_ca_certificate": authority, "token": READER_TOKEN},
            contents=lambda: {
                item["metadata"]["name"]: item["metadata"]["resourceVersion"]
                for path in LISTS
                for item in api.call("GET", path)["items"]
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
def _etcd(folder: Path, env: process.Env) -> Iterator[process.Server]:
    port = loopback.free_port()
    clients, peers = (f"http://{loopback.HOST}:{each}" for each in [port, loopback.free_port()])
    command: process.Command = [
        paths.conda("bin", "etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    with process.server(command, env, port, folder / "etcd.log") as server:
        yield server


@contextmanager
def _api_server(
    folder: Path, env: process.Env, etcd: str, certificate: tls.Certificate
) -> Iterator[process.Server]:
    port, tokens = loopback.free_port(), folder / "tokens.csv"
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
    with process.server(command, env, port, folder / "kube-apiserver.log") as server:
        yield server
        # A graceful stop takes it many seconds.
        server.process.kill()
