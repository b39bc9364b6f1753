"""One cloud and one applied estate for each worker; a fence and a webhook for each test."""

from collections.abc import Iterator

import pytest

from harness import backends, transcript
from harness.aws import Aws, moto
from harness.fence import Fence, raised
from harness.slack import Slack, webhook
from harness.terraform import Terraform


@pytest.fixture(scope="session")
def tool_fence(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Fence]:
    """For every program but zonedrift, so that what lands on `fence` is zonedrift's doing."""
    with raised(tmp_path_factory.mktemp("home")) as fence:
        yield fence


@pytest.fixture(scope="session")
def aws(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence) -> Iterator[Aws]:
    with moto(tmp_path_factory.mktemp("moto"), tool_fence.env) as aws:
        yield aws


@pytest.fixture(scope="session")
def estate(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence, aws: Aws) -> Terraform:
    """tests/fixtures/aws, applied. That takes a minute, so tests share it and undo changes."""
    transcript.heading("Set-up")
    backend = backends.s3(aws, "states", "prod/dns.tfstate")
    folder = tmp_path_factory.mktemp("estate")
    terraform = Terraform("terraform", "aws", backend, folder, {**tool_fence.env, **aws.env})
    transcript.say("terraform", f"init: {terraform.version()}, state in {backend.source} on moto")
    transcript.say("terraform", f"apply: {terraform.apply()}")
    return terraform


@pytest.fixture
def fence(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Fence]:
    with raised(tmp_path_factory.mktemp("home")) as fence:
        yield fence


@pytest.fixture
def slack() -> Iterator[Slack]:
    with webhook() as slack:
        yield slack
