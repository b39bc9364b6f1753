"""The installed Postgres."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import loopback, process, wait
from harness.backends import SECRET, Backend, Served, Site

UNPRIVILEGED = "nobody" if os.geteuid() == 0 else None
GRANTS = f"""
    CREATE USER reader PASSWORD '{SECRET}';
    CREATE SCHEMA terraform_remote_state;
    GRANT USAGE ON SCHEMA terraform_remote_state TO reader;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
"""


@contextmanager
def server(log: Path, fenced: process.Env) -> Iterator[str]:
    """Yields the address. The password of the superuser, `owner`, is `SECRET`."""
    programs, port, user = _programs(), loopback.free_port(), UNPRIVILEGED
    # Postgres refuses root, and no other user can enter pytest's folders.
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        password, env = Path(folder, "password"), {**fenced, "PGDATA": f"{folder}/data"}
        password.write_text(SECRET)
        options = ["--username=owner", "--auth=scram-sha-256", f"--pwfile={password}", "--no-sync"]
        process.run([programs / "initdb", "--encoding=UTF8", *options], env, user=user)
        listen = ["-h", loopback.HOST, "-p", str(port), "-k", folder]
        with process.server([programs / "postgres", "-F", *listen], env, port, log, user=user):
            wait.until("Postgres", lambda: "ready to accept connections" in log.read_text())
            yield f"{loopback.HOST}:{port}"


def sql(url: str, text: str, env: process.Env) -> str:
    return process.run([_programs() / "psql", "-Atc", text, url], env).stdout


def create_database(address: str, name: str, env: process.Env) -> str:
    """Returns the URL for a new user of the same name, who owns it and is no superuser."""
    owner = f"postgres://owner:{SECRET}@{address}/postgres"
    sql(owner, f"CREATE USER {name} PASSWORD '{SECRET}'", env)
    sql(owner, f"CREATE DATABASE {name} OWNER {name}", env)
    return f"postgres://{name}:{SECRET}@{address}/{name}"


@contextmanager
def running(site: Site) -> Iterator[Served]:
    with server(site.folder / "postgres.log", site.env) as address:
        rest = f"{SECRET}@{address}/postgres?sslmode=disable"
        owner = f"postgres://owner:{rest}"
        sql(owner, GRANTS, site.env)
        states = "SELECT xmin, xmax, name FROM terraform_remote_state.states"
        yield Served(
            Backend("pg", {"conn_str": owner}, f"pg://reader:{rest}"),
            reader={},
            contents=lambda: sql(owner, states, site.env),
        )


def _programs() -> Path:
    """Debian keeps them off the PATH."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    return next(Path(initdb).resolve().parent for initdb in found if initdb)
