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


def run_step(job: str, folder: Path, env: process.Env, expect: int, name: str = "") -> str:
    """Runs a step, by default the one that is named as its job, and returns its log."""
    [script] = [step["run"] for step in steps(job) if step.get("name") == (name or job.title())]
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / "zonedrift").unlink(missing_ok=True)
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
        ("plans/aws-drift.json", 0, "real"),
        ("plans/zone-move.json", 1, "CAUTION"),
        ("aws/main.tf", 2, ""),
    ],
)
def test_a_warning_or_an_error_fails_explain(
    plan: str, status: int, comment: str, fence: Fence, tmp_path: Path
) -> None:
    shutil.copy(paths.FIXTURES / plan, tmp_path / "plan.json")
    assert run_step("explain", tmp_path, {**fence.env, "ZONEDRIFT_SERVER": ""}, status) == ""
    written = (tmp_path / "comment.md").read_text()
    assert comment in written if comment else written == ""


@pytest.mark.parametrize(
    ("own_comment", "request_line"),
    [("", "POST repos/a/b/issues/7/comments"), ("42", "PATCH repos/a/b/issues/comments/42")],
)
def test_the_comment_is_updated_even_if_the_plan_could_not_be_checked(
    own_comment: str, request_line: str, fence: Fence, tmp_path: Path
) -> None:
    gh = tmp_path / "bin" / "gh"
    gh.parent.mkdir()
    gh.write_text(
        f'#!/bin/sh\nif [ "$2" = --paginate ]; then echo {own_comment}; else echo "$@"; fi'
    )
    gh.chmod(0o755)
    env = {**fence.env, "GITHUB_REPOSITORY": "a/b", "GITHUB_WORKFLOW": "DNS", "PULL_REQUEST": "7"}
    assert request_line in run_step("explain", tmp_path, env, 0, name="Comment")
    first, *_, last = (tmp_path / "comment.md").read_text().splitlines()
    assert "could not be checked" in first
    assert last == "<!-- zonedrift: DNS -->"


def test_scan_finds_a_partial_backend(
    aws: Aws, fence: Fence, tool_fence: Fence, tmp_path: Path
) -> None:
    (tmp_path / "main.tf").write_text('terraform {\n backend "local" {}\n}')
    init = {
        **tool_fence.env,
        "PATH": f"{paths.conda('bin')}:{tool_fence.env['PATH']}",
        "CHECKPOINT_DISABLE": "1",
        "TF_CLI_ARGS_init": "-backend-config=path=prod.tfstate",
    }
    run_step("scan", tmp_path, init, 0, name="Init")
    # Only now, or `init` would download the state's providers.
    shutil.copy(paths.FIXTURES / "aws" / "terraform.tfstate", tmp_path / "prod.tfstate")
    assert "There is drift" in run_step("scan", tmp_path, {**fence.env, **aws.env}, 1)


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
