"""Schemathesis holds the demo's API to its own OpenAPI document."""

import json
import os
import sys
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import loopback, paths, process, wait
from harness.fence import Fence
from harness.transcript import heading, say
from harness.zonedrift import Daemon

SEED = os.environ.get("OPENAPI_SEED", "1")
EXAMPLES = os.environ.get("OPENAPI_EXAMPLES", "15")
HOOKS = Path(__file__).parent / "harness" / "openapi_hooks.py"
#: It never ends. tests/api/events.rs covers it.
STREAM = "GET /api/v1/events/stream"
#: The demo has no unhealthy state, so this is always refused.
RETIRE = "POST /api/v1/sources/retire"
#: The demo never reconciles, so there is nothing to undo.
UNDO = "GET /api/v1/findings/{id}/undo"
#: The demo has no token for it. tests/events covers it.
NOTIFICATION = "POST /api/v1/notifications/hcp-terraform"
#: Schemathesis leaves out the route that it loaded the document from.
DOCUMENT = "GET /api/v1/openapi.json"


@pytest.fixture
def demo(fence: Fence, tmp_path: Path) -> Iterator[Daemon]:
    port = loopback.free_port()
    listen, data = f"--listen={loopback.HOST}:{port}", f"--data-dir={tmp_path / 'data'}"
    command: process.Command = [paths.zonedrift(), "demo", listen, data]
    with process.server(command, fence.env, port, tmp_path / "zonedrift.log") as server:
        daemon = Daemon(server)
        wait.until("/readyz", lambda: daemon.request("/readyz")[0] == HTTPStatus.OK)
        wait.until("open findings", lambda: daemon.findings("open"))
        wait.until("no pending finding", lambda: not daemon.findings("pending"))
        yield daemon


def test_every_answer_fits_the_document(demo: Daemon, fence: Fence, tmp_path: Path) -> None:
    heading("Schemathesis")
    config, calls = tmp_path / "schemathesis.toml", tmp_path / "calls.txt"
    config.write_text(real_values(demo))
    process.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            f"--config-file={config}",
            "run",
            f"{demo.server.url}/api/v1/openapi.json",
            "--checks=all",
            f"--exclude-name={STREAM}",
            f"--seed={SEED}",
            f"--max-examples={EXAMPLES}",
            "--generation-database=none",
            "--suppress-health-check=too_slow",
            "--no-shrink",
        ],
        {**fence.env, "SCHEMATHESIS_HOOKS": str(HOOKS)},
        folder=tmp_path,
    )

    answers = [line.split(" ", 1) for line in calls.read_text().splitlines()]
    successes = [operation for status, operation in answers if status.startswith("2")]
    document = demo.api("openapi.json")["paths"]
    operations = {f"{method.upper()} {path}" for path in document for method in document[path]}
    assert operations - set(successes) == {STREAM, RETIRE, UNDO, NOTIFICATION, DOCUMENT}
    assert fence.refused == []
    say("api", f"{len(answers)} answers, {len(successes)} of them 2xx: no 5xx, no violation")


def real_values(daemon: Daemon) -> str:
    """Settings that mix real ids among the random ones, which alone would only meet with 404s."""
    settings = "[cache]\nenabled = false\n"
    for name, parameter, operations in [
        ("findings", "path.id", "/findings/"),
        ("zones", "path.id", "/zones/"),
        ("certificates", "path.id", "/certificates/"),
        ("sources", "body.source", "/sources/"),
    ]:
        ids = [item["id"] for item in daemon.api(name)["items"]]
        values = [quote(each, safe="") for each in ids] if parameter == "path.id" else ids
        settings += f"""
            [dictionaries.{name}]
            values = {json.dumps(values)}
            [[operations]]
            include-path-regex = "{operations}"
            parameters."{parameter}" = {{ dictionary = "{name}", probability = 0.7 }}
        """
    return settings
