"""Keeps programs away from real clouds, and from the credentials of whoever runs the suite."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from harness import loopback


@dataclass(frozen=True)
class Fence:
    #: A whole environment. Of the caller's, only PATH is in it.
    env: dict[str, str]
    #: What was sent to the proxy, all of it refused.
    refused: list[loopback.Request]


@contextmanager
def raised(home: Path) -> Iterator[Fence]:
    with loopback.recorder(HTTPStatus.FORBIDDEN) as proxy:
        proxies = {"HTTP_PROXY": proxy.url, "HTTPS_PROXY": proxy.url, "NO_PROXY": loopback.HOST}
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            **proxies,
            **{name.lower(): value for name, value in proxies.items()},
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            # For clients that ignore proxies. A test overrides the endpoints that it serves.
            "AWS_ENDPOINT_URL": proxy.url,
            "GCE_METADATA_HOST": proxy.address,
        }
        yield Fence(env, proxy.requests)
