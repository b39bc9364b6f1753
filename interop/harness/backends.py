"""Places to keep a state, each described once for Terraform and for zonedrift."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.aws import Aws

#: The password, token or key of each server.
SECRET = "backend-secret-do-not-leak"


@dataclass(frozen=True)
class Backend:
    #: The label and the body of Terraform's `backend` block.
    kind: str
    settings: Mapping[str, object]
    #: The value of zonedrift's `--from`.
    source: str
    #: Endpoints and credentials, given to both.
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Site:
    """What a backend's server is started with."""

    folder: Path
    env: Mapping[str, str]
    aws: Aws


@dataclass(frozen=True)
class Served:
    backend: Backend
    #: The settings that go with `source`. Where the server has permissions, they grant only those
    #: that docs/backends.md lists.
    reader: Mapping[str, object]
    #: Something that any write to the server would change.
    contents: Callable[[], object]
    #: What `contents` mentions once a state has been split.
    large_state_shows_as: str = ""


def s3(aws: Aws, bucket: str, key: str) -> Backend:
    aws.s3.create_bucket(Bucket=bucket)
    settings = {
        "bucket": bucket,
        "key": key,
        "use_lockfile": True,
        "use_path_style": True,
        "skip_metadata_api_check": True,
    }
    return Backend("s3", settings, f"s3://{bucket}/{key}", aws.env)
