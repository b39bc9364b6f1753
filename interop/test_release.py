"""The release archive works far from the checkout."""

import hashlib
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from harness import loopback, paths, process, wait, zonedrift
from harness.aws import Aws
from harness.deploy import ROOT, actionlint
from harness.fence import Fence
from harness.terraform import Terraform
from harness.transcript import heading, say

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]


def pack(folder: Path, fence: Fence) -> Path:
    env = {**fence.env, "ZONEDRIFT_BIN": str(paths.zonedrift()), "GZIP": "-1"}
    return Path(process.run([ROOT / "scripts" / "release", folder], env).stdout.strip())


def test_the_archive_runs_the_demo_and_a_scan(
    estate: Terraform, aws: Aws, fence: Fence, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    heading("The release archive")
    archive = pack(tmp_path, fence)
    checksum = Path(f"{archive}.sha256").read_text().split()
    assert checksum == [hashlib.sha256(archive.read_bytes()).hexdigest(), archive.name]
    shutil.unpack_archive(archive, tmp_path / "unpacked")
    [program] = (tmp_path / "unpacked").glob("*/zonedrift")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZONEDRIFT_BIN", str(program))

    assert zonedrift.scan(estate.backend.source, {**fence.env, **aws.env}).report["complete"]
    port = loopback.free_port()
    command: process.Command = [program, "demo", f"--listen={loopback.HOST}:{port}"]
    with process.server(command, fence.env, port, tmp_path / "demo.log") as server:
        demo = zonedrift.Daemon(server)
        wait.until("a finding's name", lambda: "api.example.com" in demo.request("/findings")[1])
    say("zonedrift", f"{archive.name}: the scan is clean, and the demo shows its findings")


def test_the_action_installs_only_an_archive_that_matches_its_checksum(
    fence: Fence, tmp_path: Path
) -> None:
    archive = pack(tmp_path / f"platform/zonedrift/releases/download/v{VERSION}", fence)
    [step] = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    runner = {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_PATH": str(tmp_path / "path"),
        "GITHUB_SERVER_URL": tmp_path.as_uri(),
        "REPOSITORY": "platform/zonedrift",
        "RUNNER_TEMP": str(tmp_path),
    }

    def install(version: str, expect: int) -> str:
        env = {**fence.env, **runner, "VERSION": version}
        return process.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]], env, expect=expect
        ).stderr

    install("", 0)
    program = Path((tmp_path / "path").read_text().strip()) / "zonedrift"
    assert process.run([program, "--version"], fence.env).stdout == f"zonedrift {VERSION}\n"

    program.unlink()
    assert "Check that this version is released" in install("0.0.1", 1)
    with archive.open("ab") as file:
        file.write(b"\0")
    assert "does not match its checksum" in install(f"v{VERSION}", 1)
    assert not program.exists()

    # cargo-binstall looks for the same archive.
    manifest = tomllib.loads((ROOT / "crates/zonedrift/Cargo.toml").read_text())
    targets = manifest["package"]["metadata"]["binstall"]["overrides"].values()
    values = {
        " repo ": tmp_path / "platform/zonedrift",
        " name ": "zonedrift",
        " version ": VERSION,
    }
    assert str(archive) in [target["pkg-url"].format_map(values) for target in targets]


def test_the_repositorys_own_workflows_are_valid(fence: Fence) -> None:
    workflows = sorted((ROOT / ".github/workflows").iterdir())
    assert workflows
    assert actionlint(workflows, fence.env) == ""
