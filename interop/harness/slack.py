"""A recorder in place of a Slack webhook."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from harness import loopback


class Slack:
    def __init__(self, recorder: loopback.Recorder) -> None:
        self._recorder = recorder
        self.env = {"SLACK_WEBHOOK_URL": f"{recorder.url}/services/T0/B0/webhook"}

    @property
    def bodies(self) -> list[str]:
        return [request.body for request in self._recorder.requests]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [json.loads(body) for body in self.bodies]


@contextmanager
def webhook() -> Iterator[Slack]:
    with loopback.recorder(HTTPStatus.OK) as recorder:
        yield Slack(recorder)
