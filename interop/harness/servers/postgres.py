"""The installed Postgres."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import loopback, process, wait
from harness.backends import SECRET, Backend, Served, Site

GRANTS = f"""
    CREATE USER reader PASSWORD '{SECRET}';
    CREATE SCHEMA terraform_remote_state;
    GRANT USAGE ON SCHEMA terraform_remote_state TO reader;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
"""


@contextmanager
def running(site: Site) -> Iterator[Served]:
    programs, port, log = _programs(), loopback.free_port(), site.folder / "postgres.log"
    # Postgres refuses root, and no other user can enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        password, env = Path(folder, "password"), {**site.env, "PGDATA": f"{folder}/data"}
        password.write_text(SECRET)
        options = ["--username=owner", "--auth=scram-sha-256", f"--pwfile={password}", "--no-sync"]
        process.run([programs / "initdb", "--encoding=UTF8", *options], env, user=user)
        listen = ["-h", loopback.HOST, "-p", str(port), "-k", folder]
        with process.server([programs / "postgres", "-F", *listen], env, port, log, user=user):
            wait.until("Postgres", lambda: "ready to accept connections" in log.read_text())
            address = f"{SECRET}@{loopback.HOST}:{port}/postgres?sslmode=disable"
            owner = f"postgres://owner:{address}"

            def sql(text: str) -> str:
                return process.run([programs / "psql", "-Atc", text, owner], env).stdout

            sql(GRANTS)
            yield Served(
                Backend("pg", {"conn_str": owner}, f"pg://reader:{address}"),
                reader={},
                contents=lambda: sql("SELECT xmin, xmax, name FROM terraform_remote_state.states"),
            )


def _programs() -> Path:
    """Debian keeps them off the PATH."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    return next(Path(initdb).resolve().parent for initdb in found if initdb)
