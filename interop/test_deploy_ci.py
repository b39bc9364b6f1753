"""The example workflows: linted, and their zonedrift steps run as GitHub runs them."""

import shutil
from pathlib import Path

import pytest
import yaml

from harness import deploy, paths, process
from harness.aws import Aws
from harness.fence import Fence
from harness.zonedrift import Json

WORKFLOWS = deploy.DEPLOY / "ci"


def steps(job: str) -> list[Json]:
    return list(yaml.safe_load((WORKFLOWS / f"{job}.yml").read_text())["jobs"][job]["steps"])


def run_step(job: str, folder: Path, env: process.Env, expect: int) -> str:
    """Runs the step that is named as its job, and returns its log."""
    [script] = [step["run"] for step in steps(job) if step.get("name") == job.title()]
    (folder / "bin").mkdir()
    (folder / "bin" / "zonedrift").symlink_to(paths.zonedrift())
    runner = {
        "PATH": f"{folder}/bin:{env['PATH']}",
        "RUNNER_TEMP": str(folder),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return process.run(command, {**env, **runner}, expect=expect, folder=folder).stdout


@pytest.mark.parametrize("job", ["scan", "explain"])
def test_the_workflow_is_valid_and_pastes_nothing_into_a_script(job: str, fence: Fence) -> None:
    assert deploy.actionlint([WORKFLOWS / f"{job}.yml"], fence.env) == ""
    assert not [step for step in steps(job) if "${{" in step.get("run", "")]


@pytest.mark.parametrize(
    ("plan", "status", "comment"),
    [
        ("plans/aws-cosmetic.json", 0, "cosmetic"),
        ("plans/aws-drift.json", 0, "real"),
        ("aws/main.tf", 1, ""),
    ],
)
def test_only_an_error_fails_explain(
    plan: str, status: int, comment: str, fence: Fence, tmp_path: Path
) -> None:
    shutil.copy(paths.FIXTURES / plan, tmp_path / "plan.json")
    assert run_step("explain", tmp_path, fence.env, status) == ""
    written = (tmp_path / "comment.md").read_text()
    assert comment in written if comment else written == ""


@pytest.mark.parametrize(
    ("state", "status", "log"),
    [
        (deploy.EMPTY_STATE, 0, ""),
        # moto has none of its zones.
        ((paths.FIXTURES / "aws" / "terraform.tfstate").read_text(), 1, "There is drift"),
        ("{", 2, "failed or is incomplete"),
    ],
    ids=["clean", "drift", "unreadable"],
)
def test_scan_tells_drift_from_blindness(
    state: str, status: int, log: str, aws: Aws, fence: Fence, tmp_path: Path
) -> None:
    (tmp_path / "main.tf").write_text("terraform {}")
    (tmp_path / "terraform.tfstate").write_text(state)
    assert log in run_step("scan", tmp_path, {**fence.env, **aws.env}, status)
    assert (tmp_path / "summary.md").read_text()
    assert fence.refused == []
