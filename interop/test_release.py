"""The release archive works far from the checkout."""

import hashlib
import shutil
from pathlib import Path

import pytest

from harness import loopback, paths, process, wait, zonedrift
from harness.aws import Aws
from harness.fence import Fence
from harness.terraform import Terraform
from harness.transcript import heading, say

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "release"


def test_the_archive_runs_the_demo_and_a_scan(
    estate: Terraform, aws: Aws, fence: Fence, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    heading("The release archive")
    env = {**fence.env, "ZONEDRIFT_BIN": str(paths.zonedrift()), "GZIP": "-1"}
    archive = Path(process.run([SCRIPT, tmp_path], env).stdout.strip())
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
