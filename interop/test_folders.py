"""Folders that real Terraform, OpenTofu and Terragrunt have worked in."""

import json
import shutil
from pathlib import Path

import pytest

from harness import backends, paths, process
from harness.aws import Aws
from harness.backends import Backend
from harness.fence import Fence
from harness.terraform import Program, Terraform
from harness.transcript import heading, say
from harness.zonedrift import Json

RECORDS = ["edited", "deleted"]


def scan(folder: Path, env: process.Env, *arguments: str, expect: int) -> Json:
    command: process.Command = [paths.zonedrift(), "scan", "--format=json", *arguments]
    report: Json = json.loads(process.run(command, env, expect=expect, folder=folder).stdout)
    return report


def declaring(zone_id: str, label: str) -> str:
    """The same addresses in every workspace or unit, for other names."""
    return (
        f'resource "aws_route53_record" "host" {{\nfor_each = toset({json.dumps(RECORDS)})\n'
        f'zone_id = "{zone_id}"\nname = "${{each.key}}.{label}"\ntype = "A"\nttl = 60\n'
        'records = ["192.0.2.1"]\n}\n'
    )


def new_zone(aws: Aws, zone: str) -> str:
    aws.route53.create_hosted_zone(Name=zone, CallerReference=zone)
    return aws.zone_id(zone).removeprefix("/hostedzone/")


def test_pasted_advice_touches_only_its_own_workspace(
    aws: Aws, tool_fence: Fence, tmp_path: Path
) -> None:
    heading("Advice for staging is pasted while prod is selected")
    zone, env = "workspaces.example.org", {**tool_fence.env, **aws.env}
    backend = backends.s3(aws, "workspaces", "app.tfstate")
    terraform = Terraform("terraform", paths.SCRATCH, backend, tmp_path, env)
    (terraform.root / "main.tf").write_text(
        declaring(new_zone(aws, zone), "${terraform.workspace}")
    )
    for workspace in ["staging", "prod"]:
        terraform.run("workspace", "new", workspace)
        terraform.apply()
        # A command that reached prod would repair this drift, or record it in prod's state.
        aws.upsert(zone, f"edited.{workspace}.{zone}.", "A", 60, ["203.0.113.1"])
    aws.delete(zone, [each for each in aws.records(zone) if each["Name"].startswith("deleted.")])

    def of(workspace: str) -> list[object]:
        return [each for each in aws.records(zone) if f".{workspace}." in each["Name"]]

    before = of("prod"), terraform.run("state", "pull")
    report = scan(tmp_path, env, "--terraform-dir=root", "--workspaces=*", expect=1)
    staging = [each for each in report["findings"] if "staging" in each["state"]]
    assert sorted(each["kind"] for each in staging) == ["changed", "missing"]
    commands = [step["command"] for each in staging for step in each["advice"]]
    pasted = [each for each in commands if not each.startswith("zonedrift")]
    assert len(pasted) == 4
    for command in pasted:
        say("sh", command)
        terraform.shell(command, tmp_path)

    assert (of("prod"), terraform.run("state", "pull")) == before
    assert terraform.run("workspace", "show").strip() == "prod"
    report = scan(tmp_path, env, "--terraform-dir=root", "--workspaces=*", expect=1)
    assert {each["state"] for each in report["findings"]} == {
        "s3://workspaces/env:/prod/app.tfstate"
    }
    say("zonedrift", "staging is repaired; prod's records and state are as they were")


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_state_is_found_as_init_left_it_or_not_at_all(
    program: Program, aws: Aws, tool_fence: Fence, tmp_path: Path
) -> None:
    heading(f"A backend block is edited after {program} init")
    bucket = f"edited-{program}"
    env = {**tool_fence.env, **aws.env, "TF_DATA_DIR": "data"}
    terraform = Terraform(program, paths.MARKER, backends.s3(aws, bucket, "first"), tmp_path, env)
    block = terraform.root / "backend.tf.json"
    written = block.read_text()

    def key_read() -> str:
        """No key has a state, so the error shows which one was asked for."""
        [error] = scan(terraform.root, env, expect=2)["errors"]
        return str(error["source"]).removeprefix(f"s3://{bucket}/")

    assert key_read() == "first"
    block.write_text(written.replace("first", "edited"))
    assert key_read() == "edited"

    block.write_text(written)
    terraform.run("init", "-reconfigure", "-backend-config=key=passed")
    assert key_read() == "passed"
    block.write_text(written.replace("first", "edited"))
    refused = process.run([paths.zonedrift(), "scan"], env, expect=2, folder=terraform.root)
    assert "has changed since `terraform init`" in refused.stderr


def test_a_terragrunt_tree_is_scanned_and_its_advice_runs(
    aws: Aws, tool_fence: Fence, tmp_path: Path
) -> None:
    heading("A Terragrunt tree")
    zone, env, live = "units.example.org", {**tool_fence.env, **aws.env}, tmp_path / "live"
    backend = backends.s3(aws, "units", "${path_relative_to_include()}/tfstate")
    # Only for its copy of the provider block, its providers and its shell.
    terraform = Terraform("terraform", paths.SCRATCH, Backend("local", {}, ""), tmp_path, env)
    module = tmp_path / "module"
    shutil.copytree(paths.SCRATCH, module)
    (module / "main.tf").write_text(
        'variable "label" {}\n' + declaring(new_zone(aws, zone), "${var.label}")
    )
    for unit in ["one", "two"]:
        (live / unit).mkdir(parents=True)
        (live / unit / "terragrunt.hcl").write_text(
            'include "root" {\npath = find_in_parent_folders("root.hcl")\n}\n'
            f'terraform {{\nsource = "{module}"\n}}\ninputs = {{ label = "{unit}" }}\n'
        )
    (live / "root.hcl").write_text(
        'remote_state {\nbackend = "s3"\n'
        'generate = { path = "backend.tf", if_exists = "overwrite" }\n'
        f"config = {json.dumps({**backend.settings, 'region': 'us-east-1'})}\n}}\n"
    )
    plugins = f"TG_TF_PATH=terraform TF_CLI_ARGS_init=-plugin-dir={tmp_path / 'mirror'}"
    terraform.shell(f"{plugins} terragrunt run --all --non-interactive apply", live)
    assert scan(live, env, expect=0)["summary"]["states"] == 2

    aws.upsert(zone, f"edited.two.{zone}.", "A", 60, ["203.0.113.1"])
    [finding] = scan(live, env, expect=1)["findings"]
    command = finding["advice"][0]["command"]
    assert command.startswith("(cd two && TF_WORKSPACE=default terragrunt apply ")
    say("sh", command)
    terraform.shell(f"export {plugins}; {command}", live)
    scan(live, env, expect=0)
