"""An empty fence proves something only if zonedrift's clients obey the proxy variables."""

from pathlib import Path

import pytest

from harness import zonedrift
from harness.aws import Aws
from harness.fence import Fence
from harness.terraform import Terraform
from harness.transcript import heading, say


@pytest.fixture
def unexempted(aws: Aws, fence: Fence) -> dict[str, str]:
    """Without NO_PROXY, even moto is on the far side of the fence."""
    env = {**fence.env, **aws.env}
    return {name: value for name, value in env.items() if name.upper() != "NO_PROXY"}


def test_the_fence_stops_the_state_and_cloud_clients(
    estate: Terraform, aws: Aws, fence: Fence, unexempted: dict[str, str], tmp_path: Path
) -> None:
    heading("The fence is put between zonedrift and moto")
    local = tmp_path / "terraform.tfstate"
    local.write_text(estate.run("state", "pull"))

    for client, source in [("S3", estate.backend.source), ("AWS SDK", str(local))]:
        fence.refused.clear()
        assert zonedrift.scan(source, unexempted, expect=2).report["complete"] is False
        assert fence.refused
        assert all(each.target.startswith(aws.env["AWS_ENDPOINT_URL"]) for each in fence.refused)
        say("zonedrift", f"scan: exit 2, requests from the {client} client were refused")
