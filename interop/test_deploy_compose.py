"""The Dockerfile and the Compose file, as far as they can be tried without a container engine."""

import json
import re
import shutil
import tomllib
from http import HTTPStatus
from pathlib import Path
from typing import Any

import pytest
from docker.utils.build import exclude_paths  # type: ignore[import-untyped]

from harness import deploy, loopback, paths, process, wait
from harness.backends import SECRET
from harness.deploy import ROOT
from harness.fence import Fence
from harness.servers import postgres

DOCKERFILE = (deploy.DEPLOY / "Dockerfile").read_text()


def services(folder: Path, fence: Fence) -> Any:
    """As Compose sees them in `folder`, with the .env that is there."""
    file = shutil.copy(ROOT / "docker-compose.yml", folder)
    compose = paths.conda("bin", "docker-compose")
    done = process.run(
        [compose, "-f", file, "--profile=demo", "config", "--format=json"], fence.env
    )
    assert done.stderr == ""
    found = json.loads(done.stdout)["services"]
    for build in (each["build"] for each in found.values() if "build" in each):
        assert f" AS {build['target']}\n" in (ROOT / build["dockerfile"]).read_text()
    return found


def test_the_daemon_runs_as_compose_says(fence: Fence, tmp_path: Path) -> None:
    (tmp_path / ".env").write_text(
        f"POSTGRES_PASSWORD={SECRET}\nZONEDRIFT_API_TOKEN=the-api-token\n"
    )
    found = services(tmp_path, fence)
    service, database = found["zonedrift"], found["postgres"]["environment"]
    [port], [volume] = service["ports"], service["volumes"]
    assert database["POSTGRES_PASSWORD"] == SECRET

    with (
        postgres.server(tmp_path / "postgres.log", fence.env) as address,
        deploy.container(tmp_path / "zonedrift.log") as container,
    ):
        postgres.create_database(address, database["POSTGRES_USER"], fence.env)
        env = fence.env | service["environment"]
        env["DATABASE_URL"] = env["DATABASE_URL"].replace("@postgres:5432/", f"@{address}/")
        config = ROOT / Path(volume["source"]).relative_to(tmp_path) / "zonedrift.toml"
        container.write(f"{volume['target']}/zonedrift.toml", config.read_text())
        container.write(f"{volume['target']}/terraform.tfstate", deploy.EMPTY_STATE)

        with container.run(service["command"], port["target"], env) as daemon:
            url = f"{daemon.server.url}/api/v1/findings"
            token = {"Authorization": "Bearer the-api-token"}
            wait.until("a view", lambda: json.loads(loopback.call("GET", url, token))["complete"])
            assert daemon.request("/api/v1/findings")[0] == HTTPStatus.UNAUTHORIZED
    assert fence.refused == []


def test_the_demo_runs_as_compose_says_without_an_env_file(fence: Fence, tmp_path: Path) -> None:
    service = services(tmp_path, fence)["demo"]
    [port] = service["ports"]
    assert port["host_ip"] == loopback.HOST, "it has no token"
    assert service["tmpfs"] == ["/tmp"]
    with deploy.container(tmp_path / "zonedrift.log") as container:
        container.mount_tmp()
        with container.run(service["command"], port["target"], fence.env) as daemon:
            wait.until("findings", daemon.findings)
            assert daemon.server.terminate() == 0
    assert fence.refused == []


@pytest.fixture(scope="module")
def context() -> set[Path]:
    """What Docker's own Python client would send to a build."""
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]
    return {ROOT / each for each in exclude_paths(str(ROOT), patterns, "deploy/Dockerfile")}


def test_the_build_gets_all_that_it_reads(context: set[Path]) -> None:
    workspace = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]
    needed = {*ROOT.glob("Cargo.*"), *ROOT.glob(".cargo/*"), *ROOT.glob("migrations/*")}
    for crate in (each for member in workspace["members"] for each in ROOT.glob(member)):
        manifest = crate / "Cargo.toml"
        needed |= {*crate.glob("*.*"), *crate.glob("src/**/*")}
        needed |= {crate / each for each in re.findall(r'path = "(.+?)"', manifest.read_text())}
        for source in crate.glob("src/**/*.rs"):
            embedded = re.findall(r'include_(?:str|bytes)!\(\s*"(.+?)"', source.read_text())
            needed |= {source.parent / each for each in embedded}
    assert {".sql", ".html", ".css", ".tfstate"} <= {each.suffix for each in needed}
    assert {each.resolve() for each in needed} - context == set()
    assert not {ROOT / "target", ROOT / ".git", ROOT / "config"} & context


def test_the_pinned_toolchains_are_the_workspaces() -> None:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"][
        "rust-version"
    ]
    assert f"FROM rust:{version}-" in DOCKERFILE
    for workflow in ["ci.yml", "release.yml"]:
        assert f"rustup default {version}\n" in (ROOT / ".github/workflows" / workflow).read_text()
