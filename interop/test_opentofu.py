"""A state as OpenTofu writes it."""

import json
from pathlib import Path

from harness import backends, expected, zonedrift
from harness.aws import Aws
from harness.fence import Fence
from harness.terraform import Terraform
from harness.transcript import heading, say


def test_a_state_that_opentofu_took_over_is_clean(
    estate: Terraform, aws: Aws, tool_fence: Fence, fence: Fence, tmp_path: Path
) -> None:
    heading("OpenTofu takes the estate over")
    bucket, key = "tofu-states", "dns.tfstate"
    backend = backends.s3(aws, bucket, key)
    tofu = Terraform("tofu", "aws", backend, tmp_path, {**tool_fence.env, **aws.env})
    tofu.adopt(estate)
    tofu.apply("-refresh-only")
    written_by = json.load(aws.s3.get_object(Bucket=bucket, Key=key)["Body"])["terraform_version"]
    assert tofu.version() == f"OpenTofu v{written_by}"
    say("tofu", f"state push, apply -refresh-only: OpenTofu v{written_by} wrote {backend.source}")

    expected.assert_clean(zonedrift.scan(backend.source, {**fence.env, **aws.env, **backend.env}))
    assert fence.refused == []
    say("zonedrift", "scan: the same resources, no finding, nothing sent to the fence")
