"""Runs programs, always with a whole environment given, so that none inherits the caller's."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import loopback, wait

Command = Sequence[str | Path]
Env = Mapping[str, str]


def run(
    command: Command,
    env: Env,
    *,
    expect: int = 0,
    user: str | None = None,
    folder: Path | None = None,
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        cwd=folder,
        user=user,
    )
    if done.returncode != expect:
        raise AssertionError(
            f"{' '.join(map(str, command))} exited with {done.returncode}, not {expect}:\n"
            f"{done.stdout}{done.stderr}"
        )
    return done


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    #: Standard output and standard error together.
    log: Path

    @property
    def url(self) -> str:
        return f"http://{loopback.HOST}:{self.port}"

    def is_listening(self) -> bool:
        if (status := self.process.poll()) is not None:
            raise AssertionError(f"the server exited with {status}:\n{self.log.read_text()}")
        return loopback.is_listening(self.port)

    def terminate(self, seconds: float = 10) -> int:
        """Sends SIGTERM and returns the exit status. Taking longer is an error."""
        self.process.terminate()
        return self.process.wait(seconds)


@contextmanager
def server(
    command: Command, env: Env, port: int, log: Path, *, user: str | None = None
) -> Iterator[Server]:
    """Yields once `port` accepts connections, and leaves no process behind."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, user=user
        )
    started = Server(process, port, log)
    try:
        wait.until(f"the server that writes {log} to listen", started.is_listening)
        yield started
    finally:
        try:
            started.terminate()
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
