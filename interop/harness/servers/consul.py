"""One Consul server, with access control."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import loopback, paths, process, wait
from harness.backends import SECRET, Backend, Served, Site


@contextmanager
def running(site: Site) -> Iterator[Served]:
    ports = {name: loopback.free_port() for name in ["http", "server", "serf_lan"]}
    config, log = site.folder / "consul.json", site.folder / "consul.log"
    settings = {
        "bind_addr": loopback.HOST,
        "ports": {**ports, "dns": -1, "grpc": -1, "serf_wan": -1},
        "disable_update_check": True,
        "acl": {"enabled": True, "default_policy": "deny", "tokens": {"master": SECRET}},
    }
    config.write_text(json.dumps(settings))
    command: process.Command = [paths.conda("bin", "consul"), "agent", "-dev"]
    with process.server([*command, f"-config-file={config}"], site.env, ports["http"], log):
        address = f"{loopback.HOST}:{ports['http']}"

        def call(method: str, path: str, body: object = None) -> Any:
            url, headers = f"http://{address}/v1/{path}", {"X-Consul-Token": SECRET}
            return json.loads(loopback.call(method, url, headers, body))

        rules = {"Name": "read", "Rules": 'key_prefix "states/" { policy = "read" }'}
        wait.until_accepted("Consul's ACLs", lambda: call("PUT", "acl/policy", rules))
        # A lock is a session, which needs the node to be registered.
        wait.until("Consul's node", lambda: call("GET", "health/state/passing"))
        token = call("PUT", "acl/token", {"Policies": [{"Name": "read"}]})["SecretID"]
        block = {"address": address, "path": "states/dns", "gzip": True, "access_token": SECRET}
        yield Served(
            Backend("consul", block, f"consul://{address}/states/dns"),
            reader={"access_token": token},
            contents=lambda: {
                entry["Key"]: entry["ModifyIndex"] for entry in call("GET", "kv/?recurse")
            },
            large_state_shows_as="/tfstate.",
        )
