"""The daemon behind a real PgBouncer, with its default settings."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import loopback, paths, process, zonedrift
from harness.backends import SECRET
from harness.deploy import EMPTY_STATE
from harness.fence import Fence
from harness.servers import postgres


@contextmanager
def pooler(mode: str, logs: Path, env: process.Env) -> Iterator[str]:
    """Yields the URL of a new database behind it."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or "pgbouncer"
    port, user = loopback.free_port(), postgres.UNPRIVILEGED
    with postgres.server(logs / "postgres.log", env) as address, TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        postgres.create_database(address, "drift", env)
        host, server_port = address.split(":")
        Path(folder, "users").write_text(f'"drift" "{SECRET}"\n')
        config = Path(folder, "pgbouncer.ini")
        config.write_text(
            f"[databases]\ndrift = host={host} port={server_port}\n"
            f"[pgbouncer]\nlisten_addr = {loopback.HOST}\nlisten_port = {port}\n"
            f"unix_socket_dir =\nauth_file = {folder}/users\npool_mode = {mode}\n"
        )
        with process.server([program, config], env, port, logs / "pgbouncer.log", user=user):
            yield f"postgres://drift:{SECRET}@{loopback.HOST}:{port}/drift"


def test_session_mode_works(fence: Fence, tmp_path: Path) -> None:
    (tmp_path / "state").write_text(EMPTY_STATE)
    with pooler("session", tmp_path, fence.env) as url:
        env = {**fence.env, "DATABASE_URL": url}
        with zonedrift.serve(str(tmp_path / "state"), env, tmp_path) as daemon:
            daemon.settle()
            assert daemon.api("summary")["complete"]
        assert postgres.sql(url, "SELECT count(*) FROM sources", env).strip() == "1"


def test_transaction_mode_is_refused_with_the_reason(fence: Fence, tmp_path: Path) -> None:
    (tmp_path / "state").write_text(EMPTY_STATE)
    with pooler("transaction", tmp_path, fence.env) as url:
        env = {**fence.env, "DATABASE_URL": url, "ZONEDRIFT_LISTEN": f"{loopback.HOST}:0"}
        for command in ["check", "serve"]:
            arguments: process.Command = [paths.zonedrift(), command, "--from=state"]
            done = process.run(arguments, env, expect=2, folder=tmp_path)
            assert "transaction mode" in done.stdout + done.stderr
