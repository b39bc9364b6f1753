"""Each backend on its real server, holding what Terraform or OpenTofu wrote there."""

import base64
import json
import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import pytest

from harness import expected, paths, wait, zonedrift
from harness.aws import Aws
from harness.backends import SECRET, Served, Site
from harness.fence import Fence
from harness.servers import azurite, consul, kubernetes, postgres, s3
from harness.terraform import Program, Terraform
from harness.transcript import heading, say

Server = Callable[[Site], AbstractContextManager[Served]]

SERVERS: dict[str, tuple[Program, Server]] = {
    "s3": ("terraform", s3.with_lock_file),
    "s3-dynamodb": ("tofu", s3.with_dynamodb),
    "pg": ("tofu", postgres.running),
    "consul": ("terraform", consul.running),
    "kubernetes": ("terraform", kubernetes.running),
    "azurerm": ("terraform", azurite.running),
}


@pytest.fixture(scope="session")
def large_state(estate: Terraform) -> str:
    """The estate's state, with enough noise that Consul and Kubernetes must split it."""
    state = json.loads(estate.run("state", "pull"))
    noise = base64.b64encode(random.Random(0).randbytes(1_200_000)).decode()
    state["outputs"]["noise"] = {"type": "string", "value": noise}
    return json.dumps(state)


@pytest.mark.parametrize("name", SERVERS)
def test_states_and_locks_are_read_and_left_alone(
    name: str, large_state: str, aws: Aws, tool_fence: Fence, fence: Fence, tmp_path: Path
) -> None:
    heading(f"The {name} backend")
    program, server = SERVERS[name]
    with server(Site(tmp_path, tool_fence.env, aws)) as served:
        backend = served.backend
        terraform = Terraform(program, paths.MARKER, backend, tmp_path, tool_fence.env)
        terraform.push(large_state)
        terraform.run("workspace", "new", "busy")
        terraform.apply()
        terraform.run("workspace", "select", "default")
        written = served.contents()
        assert served.large_state_shows_as in str(written)
        say(program, "state push to the default workspace, apply in the workspace busy")

        # zonedrift keeps its own proxy, whatever Terraform needs.
        env = {**backend.env, **fence.env, **aws.env}
        scan = zonedrift.scan_folder(terraform.root, env)
        expected.assert_clean(scan)
        say("zonedrift", "scan, with the backend block: clean")

        state = {"from": backend.source, "workspaces": "*", "backend": served.reader}
        with zonedrift.serve(state, env, tmp_path) as daemon:
            wait.until("both workspaces", lambda: locks(daemon) == [False, False])
            daemon.settle()
            assert served.contents() == written
            say("zonedrift", "serve: both workspaces read, the server's contents unchanged")

            terraform.run("workspace", "select", "busy")
            with terraform.applying("-replace=terraform_data.marker"):
                wait.until("the lock", lambda: locks(daemon) == [True, False])
            wait.until("the lock to go", lambda: locks(daemon) == [False, False])
            say("zonedrift", f"serve: saw {program} take and release the lock of busy")

        assert SECRET not in scan.output + daemon.server.log.read_text() + str(daemon.responses)
        assert fence.refused == []


def locks(daemon: zonedrift.Daemon) -> list[bool]:
    """Whether each healthy state is locked, the workspace busy first."""
    states = [each for each in daemon.sources() if each["kind"] == "state" and each["healthy"]]
    return [each["locked"] for each in sorted(states, key=lambda each: "busy" not in each["id"])]
