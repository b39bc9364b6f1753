"""Discovery, deleted targets and backups, checked with real Terraform and a real DNS server."""

import json
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

import pytest

from harness import paths, process, wait, zonedrift
from harness.aws import Aws, moto
from harness.backends import Backend
from harness.fence import Fence
from harness.terraform import Terraform
from harness.transcript import heading, say
from harness.zonedrift import Json

HANDMADE = "handmade.example.org"
VENDOR = "theirs-1234567890.us-east-1.elb.amazonaws.com"
SETTINGS = '[aws]\nregions = ["us-east-1"]\n'
MAIN = f"""
resource "aws_route53_zone" "main" {{ name = "main.example.org" }}
resource "aws_acm_certificate" "forgotten" {{
  domain_name               = "app.example.net"
  subject_alternative_names = ["*.app.example.net"]
  validation_method         = "DNS"
  tags                      = {{ team = "web" }}
}}
resource "aws_vpc" "main" {{ cidr_block = "10.0.0.0/16" }}
resource "aws_subnet" "main" {{
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = "10.0.${{count.index}}.0/24"
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}}
resource "aws_lb" "web" {{
  name    = "web"
  subnets = aws_subnet.main[*].id
}}
resource "aws_route53_record" "cname" {{
  for_each = {{
    web    = aws_lb.web.dns_name
    vendor = "{VENDOR}"
    site   = "site.main.example.org.s3-website-us-east-1.amazonaws.com"
  }}
  zone_id = aws_route53_zone.main.zone_id
  name    = each.key
  type    = "CNAME"
  ttl     = 60
  records = [each.value]
}}
"""


def plain(name: str, kind: str, *values: str, **more: object) -> Json:
    records = [{"Value": value} for value in values]
    return {
        "Name": f"{name}{HANDMADE}.",
        "Type": kind,
        "TTL": 60,
        "ResourceRecords": records,
        **more,
    }


ALIAS = {"DNSName": VENDOR, "HostedZoneId": "Z35SXDOTRQ7X7K", "EvaluateTargetHealth": False}
RECORDS = [
    plain("", "MX", "10 mail.example.net.", "20 backup.example.net"),
    plain("", "TXT", '"v=spf1; ${not} a template"', '"cut " "in \\"two\\""'),
    plain("", "CAA", '0 issue "amazon.com"'),
    plain("\\052.apps.", "CNAME", "ingress.example.net"),
    plain("_sip._tcp.", "SRV", "10 60 5060 sip.example.net."),
    plain("v6.", "AAAA", "2001:db8::1"),
    plain("api.", "A", "192.0.2.7", SetIdentifier="blue", Weight=1),
    {"Name": f"lb.{HANDMADE}.", "Type": "A", "AliasTarget": ALIAS},
]


@pytest.fixture(scope="module")
def aws(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence) -> Iterator[Aws]:
    """A cloud of its own, since discovery would find the zones of the other tests."""
    with moto(tmp_path_factory.mktemp("moto"), tool_fence.env) as aws:
        yield aws


def new_root(folder: Path, tool_fence: Fence, aws: Aws) -> Terraform:
    state = str(folder / "terraform.tfstate")
    backend = Backend("local", {"path": state}, state)
    return Terraform("terraform", paths.SCRATCH, backend, folder, {**tool_fence.env, **aws.env})


@pytest.fixture(scope="module")
def main(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence, aws: Aws) -> Terraform:
    terraform = new_root(tmp_path_factory.mktemp("main"), tool_fence, aws)
    (terraform.root / "main.tf").write_text(MAIN)
    terraform.apply()
    return terraform


def make_zone_by_hand(aws: Aws, reference: str) -> None:
    zone = aws.route53.create_hosted_zone(Name=HANDMADE, CallerReference=reference)["HostedZone"]
    changes: Any = [{"Action": "CREATE", "ResourceRecordSet": each} for each in RECORDS]
    aws.route53.change_resource_record_sets(
        HostedZoneId=zone["Id"], ChangeBatch={"Changes": changes}
    )


def own_records(aws: Aws) -> list[Any]:
    return [each for each in aws.records(HANDMADE) if each["Type"] not in {"NS", "SOA"}]


def delete_zone_by_hand(aws: Aws) -> None:
    aws.delete(HANDMADE, own_records(aws))
    aws.route53.delete_hosted_zone(Id=aws.zone_id(HANDMADE))


def scan(folder: Path, env: process.Env, *arguments: str, expect: int) -> list[Json]:
    config = folder / "scan.toml"
    config.write_text(SETTINGS)
    command: process.Command = [paths.zonedrift(), "scan", f"--config={config}", "--format=json"]
    report = json.loads(process.run([*command, *arguments], env, expect=expect).stdout)
    return list(report["findings"])


def test_what_no_state_mentions_is_found_and_imports_to_an_empty_plan(
    main: Terraform, aws: Aws, fence: Fence, tool_fence: Fence, tmp_path: Path
) -> None:
    heading("A hand-made zone and a forgotten certificate are adopted")
    env, flags = {**fence.env, **aws.env}, ["--discover", f"--from={main.backend.source}"]
    make_zone_by_hand(aws, "adopted")
    main.run("state", "rm", "aws_acm_certificate.forgotten")
    findings = scan(tmp_path, env, *flags, expect=1)
    assert sorted((each["kind"], each["name"]) for each in findings) == [
        ("unmanaged_certificate", "app.example.net"),
        ("unmanaged_zone", HANDMADE),
    ]

    adopter = new_root(tmp_path, tool_fence, aws)
    (adopter.root / "adopted.tf").write_text(
        "\n".join(each["discovered"]["hcl"] for each in findings)
    )
    counts = adopter.apply()
    say("terraform", f"apply: {counts}")
    assert counts == f"{len(RECORDS) + 2} imported, 0 added, 0 changed, 0 destroyed"
    adopter.run("plan", "-detailed-exitcode")
    assert scan(tmp_path, env, *flags, f"--from={adopter.backend.source}", expect=0) == []
    delete_zone_by_hand(aws)
    assert fence.refused == []


def test_a_deleted_zone_is_rebuilt_from_its_export(
    main: Terraform, aws: Aws, fence: Fence, tool_fence: Fence, tmp_path: Path
) -> None:
    heading("A deleted zone is rebuilt")
    make_zone_by_hand(aws, "rebuilt")
    # moto's own SOA record is malformed.
    soa = "ns.example.net. hostmaster.example.net. 1 7200 900 1209600 86400"
    aws.upsert(HANDMADE, f"{HANDMADE}.", "SOA", 900, [soa])
    before = own_records(aws)
    env = {**fence.env, **aws.env}
    with zonedrift.serve(
        main.backend.source, env, tmp_path, f"discover = true\n{SETTINGS}"
    ) as daemon:

        def histories() -> list[Json]:
            return [
                each for each in daemon.api("records/zones")["items"] if each["name"] == HANDMADE
            ]

        wait.until("the zone's history", histories)
        delete_zone_by_hand(aws)
        wait.until("its deletion", lambda: histories()[0]["deleted_at"])
        status, zone_file = daemon.request(f"/api/v1/zones/{HANDMADE}/export")
        assert status == HTTPStatus.OK, zone_file
        _, hcl = daemon.request(f"/api/v1/zones/{HANDMADE}/export?format=terraform")

    (tmp_path / "zone").write_text(zone_file)
    loaded = process.run(
        ["nsd-checkzone", "-p", HANDMADE, tmp_path / "zone"], tool_fence.env
    ).stdout
    say("nsd", "the zone file is valid")
    for value in [
        "20 backup.example.net.",
        '"cut " "in \\"two\\""',
        "ingress.example.net.",
        "2001:db8::1",
    ]:
        assert value in loaded
    assert f"cannot hold an alias: lb.{HANDMADE}" in zone_file
    assert f"cannot hold a routing policy: api.{HANDMADE}" in zone_file

    builder = new_root(tmp_path, tool_fence, aws)
    (builder.root / "rebuilt.tf").write_text(hcl)
    say("terraform", f"apply: {builder.apply()}")
    assert comparable(own_records(aws)) == comparable(before)
    delete_zone_by_hand(aws)


def comparable(sets: list[Any]) -> list[str]:
    """moto keeps a wildcard's spelling and the order of values, which Route 53 does not."""
    for each in sets:
        each["Name"] = each["Name"].replace("\\052", "*")
        each.get("ResourceRecords", []).sort(key=str)
    return sorted(json.dumps(each, sort_keys=True) for each in sets)


def test_a_deleted_balancer_and_bucket_are_found_and_a_vendors_is_not(
    main: Terraform, aws: Aws, fence: Fence, tmp_path: Path
) -> None:
    heading("Targets are deleted")
    env, bucket = {**fence.env, **aws.env}, "site.main.example.org"
    aws.s3.create_bucket(Bucket=bucket)
    state = tmp_path / "before.tfstate"
    state.write_text(main.run("state", "pull"))
    flags = ["--check-targets", f"--from={state}"]
    assert scan(tmp_path, env, *flags, expect=0) == []

    # Otherwise Terraform would delete the records along with the balancer.
    (main.root / "main.tf").write_text(MAIN.replace("aws_lb.web.dns_name", '"unused"'))
    main.run("state", "rm", "aws_route53_record.cname")
    main.run("destroy", "-auto-approve", "-target=aws_lb.web")
    aws.s3.delete_bucket(Bucket=bucket)
    findings = scan(tmp_path, env, *flags, expect=1)
    assert [(each["kind"], each["severity"], each["name"]) for each in findings] == [
        ("dangling", "critical", bucket),
        ("dangling", "warning", "web.main.example.org"),
    ]
    assert fence.refused == []
