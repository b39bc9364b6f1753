"""The program under test, seen only through its command line and its HTTP API."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from harness import loopback, paths, process, wait

Json = dict[str, Any]

INTERVAL = timedelta(seconds=1)
CONFIRM_AFTER = timedelta(seconds=2)
# At the default pace, which spares a real account's quota, a round of reads takes eight seconds.
CONFIG = "[limits]\nroute53_requests_per_second = 20\n"


@dataclass(frozen=True)
class Scan:
    report: Json
    #: Standard output and standard error together.
    output: str


def scan(source: str, env: process.Env, *, expect: int = 0) -> Scan:
    return _scan(["--from", source], env, expect)


def scan_folder(root: Path, env: process.Env) -> Scan:
    """Leaves it to zonedrift to find the state from the configuration in `root`."""
    config = root / "zonedrift.toml"
    config.write_text(CONFIG)
    return _scan([f"--terraform-dir={root}", f"--config={config}"], env, 0)


def _scan(arguments: list[str], env: process.Env, expect: int) -> Scan:
    command: process.Command = [paths.zonedrift(), "scan", *arguments, "--format=json"]
    done = process.run([*command, "--log-level=debug"], env, expect=expect)
    return Scan(json.loads(done.stdout), done.stdout + done.stderr)


class Daemon:
    def __init__(self, server: process.Server) -> None:
        self.server = server
        #: The headers and body of every response so far.
        self.responses: list[str] = []

    def request(self, path: str) -> tuple[int, str]:
        with closing(HTTPConnection(loopback.HOST, self.server.port, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read().decode()
        self.responses.append(f"{response.headers}{body}")
        return response.status, body

    def api(self, path: str) -> Json:
        status, body = self.request(f"/api/v1/{path}")
        if status != HTTPStatus.OK:
            raise AssertionError(f"/api/v1/{path} answered {status}: {body}")
        answer: Json = json.loads(body)
        return answer

    def findings(self, status: str | None = None) -> list[Json]:
        """Without a status, the pending and the resolved ones too."""
        return list(self.api(f"findings?status={status}" if status else "findings")["items"])

    def sources(self) -> list[Json]:
        return list(self.api("sources")["items"])

    def settle(self) -> None:
        """Waits until any difference that exists now has been seen, confirmed and alerted.

        This is what makes "no other finding" and "no other message" mean something.
        """
        self._judge_reads_after(datetime.now(UTC))
        self._judge_reads_after(datetime.now(UTC) + CONFIRM_AFTER)
        # An alert leaves within one interval of its finding opening.
        self._await_evaluation_after(datetime.now(UTC) + INTERVAL)

    def _judge_reads_after(self, moment: datetime) -> None:
        def all_read() -> bool:
            page = self.api("sources")
            fresh = (_is_after(source["last_success"], moment) for source in page["items"])
            return bool(page["complete"]) and all(fresh)

        try:
            wait.until("a fresh read of every source", all_read)
        except TimeoutError as error:
            error.add_note(json.dumps(self.api("sources"), indent=2))
            raise
        self._await_evaluation_after(datetime.now(UTC))

    def _await_evaluation_after(self, moment: datetime) -> None:
        wait.until("an evaluation", lambda: _is_after(self.api("findings")["as_of"], moment))


def _is_after(timestamp: str | None, moment: datetime) -> bool:
    return timestamp is not None and datetime.fromisoformat(timestamp) > moment


@contextmanager
def serve(
    state: str | Mapping[str, object], env: process.Env, folder: Path, settings: str = ""
) -> Iterator[Daemon]:
    """Yields once the daemon is ready, on an embedded database in `folder`.

    `state` is a URL, or a `[[state]]` table. `settings` are added to the config.
    """
    config = folder / "zonedrift.toml"
    table = {"from": state} if isinstance(state, str) else state
    config.write_text(f"state = [{_toml(table)}]\n{settings}{CONFIG}")
    port = loopback.free_port()
    command: process.Command = [
        paths.zonedrift(),
        "serve",
        f"--config={config}",
        f"--listen={loopback.HOST}:{port}",
        f"--data-dir={folder / 'data'}",
        f"--confirm-after={CONFIRM_AFTER.seconds}s",
        "--log-level=debug",
    ]
    env = {"ZONEDRIFT_INTERVAL": f"{INTERVAL.seconds}s", **env}
    with process.server(command, env, port, folder / "zonedrift.log") as server:
        daemon = Daemon(server)
        wait.until("/readyz", lambda: daemon.request("/readyz")[0] == HTTPStatus.OK)
        yield daemon


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)
