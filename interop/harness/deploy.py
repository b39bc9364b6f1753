"""The files in deploy/, their tools, and a stand-in for a container."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import loopback, paths, process, wait
from harness.servers.postgres import UNPRIVILEGED
from harness.zonedrift import Daemon

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm" / "zonedrift"
RULES = CHART / "files" / "rules.yaml"
EMPTY_STATE = '{"version": 4, "serial": 1, "lineage": "deploy", "resources": []}'


def actionlint(workflows: Sequence[Path], env: process.Env) -> str:
    """What actionlint, with shellcheck, says of the workflows."""
    shellcheck = f"-shellcheck={paths.conda('bin', 'shellcheck')}"
    command: process.Command = [paths.conda("bin", "actionlint"), shellcheck, *workflows]
    return process.run(command, env, folder=ROOT).stdout


def promtool() -> str | Path:
    """conda-forge lacks it. Debian's package is only unpacked: installed, it starts a server."""
    if installed := shutil.which("promtool"):
        return installed
    program = paths.conda().with_name("promtool")
    if not program.exists():
        if not shutil.which("apt-get"):
            raise RuntimeError("the tests of the alert rules need `promtool` on PATH")
        with TemporaryDirectory(dir=program.parent) as name:
            folder = Path(name)
            # Later releases have it in a package of its own.
            known = process.run(["apt-cache", "pkgnames", "promtool"], os.environ).stdout
            package = "promtool" if known else "prometheus"
            process.run(["apt-get", "download", package], os.environ, folder=folder)
            process.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], os.environ)
            (folder / "usr" / "bin" / "promtool").rename(program)
    return program


class Container:
    """A folder for the root file system. If the tests run as root, it is read-only to zonedrift."""

    def __init__(self, root: Path, log: Path) -> None:
        self.root, self.log = root, log

    def path(self, inside: str) -> Path:
        return self.root / inside.lstrip("/")

    def write(self, inside: str, text: str) -> None:
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)

    def mount_tmp(self) -> None:
        self.path("/tmp").mkdir()
        self.path("/tmp").chmod(0o1777)

    @contextmanager
    def run(self, arguments: Sequence[str], port: int, env: process.Env) -> Iterator[Daemon]:
        """Yields once it is ready. A free port stands for `port`."""
        free = loopback.free_port()
        moved = [
            each.replace("=/", f"={self.root}/").replace(f":{port}", f":{free}")
            for each in arguments
        ]
        env = {**env, "HOME": str(self.root), "TMPDIR": str(self.path("/tmp"))}
        command: process.Command = [self.path("/zonedrift"), *moved]
        with process.server(command, env, free, self.log, user=UNPRIVILEGED) as server:
            daemon = Daemon(server)
            wait.until("/readyz", lambda: daemon.request("/readyz")[0] == HTTPStatus.OK)
            yield daemon


@contextmanager
def container(log: Path) -> Iterator[Container]:
    # No other user can enter pytest's folders, nor perhaps the checkout.
    with TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        shutil.copy(paths.zonedrift(), root / "zonedrift")
        yield Container(root, log)
