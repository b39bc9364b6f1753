"""Places to keep a state, each described once for Terraform and for zonedrift."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.aws import Aws


@dataclass(frozen=True)
class Backend:
    #: The label and the body of Terraform's `backend` block.
    kind: str
    settings: Mapping[str, object]
    #: The value of zonedrift's `--from`.
    source: str
    #: Endpoints and credentials, given to both.
    env: Mapping[str, str] = field(default_factory=dict)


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
