"""Follows zonedrift's advice to the letter, until real Terraform has nothing left to plan."""

import json
from pathlib import Path
from typing import Any

import pytest

from harness import paths, process, zonedrift
from harness.aws import Aws
from harness.backends import Backend
from harness.fence import Fence
from harness.terraform import Terraform
from harness.transcript import heading, say
from harness.zonedrift import Json

ZONE = "advice.example.org"
BALANCER = "web-1234567890.us-east-1.elb.amazonaws.com"
AWKWARD_KEY = 'it\'s "$HOME" `x`'
#: The arguments of each record that an edit may replace.
DECLARED = {
    "text": ("TXT", 'ttl = 300\nrecords = ["v=1"]'),
    "host": ("CNAME", 'ttl = 300\nrecords = ["a.example.net"]'),
    "site": ("A", 'ttl = 300\nrecords = ["192.0.2.1"]'),
}


def plain(name: str, kind: str, *values: str, **more: object) -> Json:
    records = [{"Value": value} for value in values]
    return {"Name": f"{name}.{ZONE}.", "Type": kind, "TTL": 60, "ResourceRecords": records, **more}


def alias(name: str, target: str = BALANCER, zone_id: str = "Z35SXDOTRQ7X7K") -> Json:
    to = {"DNSName": target, "HostedZoneId": zone_id, "EvaluateTargetHealth": False}
    return {"Name": f"{name}.{ZONE}.", "Type": "A", "AliasTarget": to}


UNMANAGED = [
    plain("_dmarc", "TXT", '"v=DMARC1; ${not} %{a} template"', '"cut " "in \\"two\\""'),
    # As Route 53 lists a wildcard; moto keeps whatever it is sent.
    plain("\\052.apps", "CNAME", "ingress.example.net."),
    plain("1st", "MX", "10 mail.example.net.", "20 backup.example.net."),
    plain("_sip._tcp", "SRV", "10 60 5060 sip.example.net."),
    plain("caa", "CAA", '0 issue "amazon.com"'),
    plain("api", "A", "192.0.2.7", SetIdentifier="blue_1", Weight=0),
    plain("geo", "A", "192.0.2.8", SetIdentifier="de", GeoLocation={"CountryCode": "DE"}),
    plain("pay", "A", "192.0.2.9", SetIdentifier="main", Failover="SECONDARY"),
    plain("near", "A", "192.0.2.10", SetIdentifier="eu", Region="eu-west-1"),
    alias("lb"),
]


class Root:
    """A Terraform folder with a local state, and the cloud that it is applied to."""

    def __init__(self, folder: Path, fence: Fence, aws: Aws) -> None:
        self.state, self.aws = str(folder / "terraform.tfstate"), aws
        self.env = {**fence.env, **aws.env}
        backend = Backend("local", {"path": self.state}, self.state)
        self.terraform = Terraform("terraform", paths.SCRATCH, backend, folder, self.env)

    def write(self, name: str, hcl: str) -> None:
        (self.terraform.root / f"{name}.tf").write_text(hcl)

    def declare(self, name: str, arguments: str) -> None:
        self.write(
            name,
            f'resource "aws_route53_record" "{name}" {{\n'
            f'zone_id = aws_route53_zone.main.zone_id\nname = "{name}"\n'
            f'type = "{DECLARED[name][0]}"\n{arguments}\n}}\n',
        )

    def tamper(self, *sets: Json) -> None:
        changes: Any = [{"Action": "UPSERT", "ResourceRecordSet": each} for each in sets]
        self.aws.route53.change_resource_record_sets(
            HostedZoneId=self.aws.zone_id(ZONE), ChangeBatch={"Changes": changes}
        )

    def zonedrift(self, *arguments: str, expect: int) -> Json:
        command: process.Command = [paths.zonedrift(), *arguments, "--format=json"]
        done = process.run(command, self.env, expect=expect, folder=self.terraform.root)
        report: Json = json.loads(done.stdout)
        return report

    def advice(self, way: str) -> dict[str, Json]:
        """The first such step of each finding that has one, by its address or else its name."""
        findings = self.zonedrift("scan", expect=1)["findings"]
        return {
            each["address"] or each["name"]: step
            for each in findings
            for step in reversed(each["advice"])
            if step["way"] == way
        }

    def explain(self, output: str) -> Json:
        (self.terraform.root / "output").write_text(output)
        return self.zonedrift("explain", "output", expect=1)

    def assert_settled(self) -> None:
        self.terraform.run("plan", "-detailed-exitcode")
        assert zonedrift.scan(self.state, self.env).report["findings"] == []
        say("terraform", "the plan is empty, and so is the scan")


@pytest.fixture(scope="module")
def root(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence, aws: Aws) -> Root:
    """Each test leaves it settled."""
    root = Root(tmp_path_factory.mktemp("advice"), tool_fence, aws)
    root.write(
        "main",
        f'resource "aws_route53_zone" "main" {{\nname = "{ZONE}"\n}}\n'
        f'resource "aws_route53_record" "keyed" {{\nfor_each = toset([{json.dumps(AWKWARD_KEY)}])\n'
        'zone_id = aws_route53_zone.main.zone_id\nname = "keyed"\ntype = "A"\nttl = 60\n'
        'records = ["192.0.2.2"]\n}\n',
    )
    for name, (_, arguments) in DECLARED.items():
        root.declare(name, arguments)
    root.terraform.apply()
    return root


def test_reconcile_settles_the_plan_and_undo_unsettles_it(root: Root) -> None:
    heading("Records are reconciled")
    root.tamper(plain("text", "TXT", '"v=2"'), alias("site"))
    tampered = root.aws.records(ZONE)
    source = ["reconcile", f"--from={root.state}", "--apply", "--yes"]
    made = root.zonedrift(*source, expect=0)
    assert [each["outcome"] for each in made["changes"]] == ["done", "done"]
    root.assert_settled()
    root.zonedrift("reconcile", f"--undo={made['undo_file']}", "--yes", expect=0)
    assert root.aws.records(ZONE) == tampered
    root.zonedrift(*source, expect=0)


def test_adopting_and_restoring_leave_an_empty_plan(root: Root) -> None:
    heading("Drift is adopted, and restored")
    root.tamper(plain("text", "TXT", '"v=${2}" "\\"more\\""'), alias("site"), *UNMANAGED)
    root.tamper(plain("keyed", "A", "203.0.113.2"))
    [restore] = [step for key, step in root.advice("restore").items() if "keyed" in key]
    root.terraform.shell(restore["command"])

    steps = root.advice("adopt")
    for name in ["text", "site"]:
        step = steps.pop(f"aws_route53_record.{name}")
        root.declare(name, step["hcl"])
        root.terraform.shell(step["command"])
    root.write("imports", "\n".join(step["hcl"] for step in steps.values()))
    root.terraform.run("fmt", "-check", "-diff", "imports.tf")
    assert root.terraform.apply() == f"{len(UNMANAGED)} imported, 0 added, 0 changed, 0 destroyed"
    root.assert_settled()


def test_the_edits_of_explain_end_a_cosmetic_plan(root: Root) -> None:
    heading("A cosmetic plan is explained")
    root.declare("text", 'ttl = 60\nrecords = ["one\\"\\"two"]')
    root.declare("host", 'ttl = 60\nrecords = ["A.example.net."]')
    root.declare(
        "site",
        f'alias {{\nname = "{BALANCER}"\nzone_id = "Z3DZXE0Q79N41H"\n'
        "evaluate_target_health = false\n}",
    )
    root.tamper(
        plain("text", "TXT", '"on" "etwo"'),
        plain("host", "CNAME", "a.example.net"),
        alias("site", f"dualstack.{BALANCER}"),
    )
    root.terraform.run("plan", "-out=tfplan")
    (root.terraform.root / "plan.json").write_text(root.terraform.run("show", "-json", "tfplan"))
    changes = root.zonedrift("explain", "plan.json", expect=0)["changes"]
    assert [change["rules"] for change in changes] == [
        ["name-case", "trailing-dot"],
        ["alias-dualstack", "alias-zone-id"],
        ["txt-chunks"],
    ]
    for change in changes:
        name = change["address"].partition(".")[2]
        root.declare(name, change["edit"] + ("" if name == "site" else "ttl = 60"))
    root.terraform.run("apply", "-refresh-only", "-auto-approve")
    root.assert_settled()


def test_the_working_form_plans_a_certificate_whose_name_is_not_known_yet(root: Root) -> None:
    heading("A for_each over validation options fails")
    names = [f"live.{ZONE}", f"other.{ZONE}"]
    certificate = 'resource "aws_acm_certificate" "cert" {\nvalidation_method = "DNS"\n'
    root.write(
        "certificate",
        f'resource "terraform_data" "name" {{\ninput = "{names[0]}"\n}}\n{certificate}'
        "domain_name = terraform_data.name.output\n"
        f'subject_alternative_names = ["{names[1]}"]\n}}\n',
    )
    record = 'resource "aws_route53_record" "proof" {\nzone_id = aws_route53_zone.main.zone_id\n'
    root.write(
        "proof",
        f"{record}ttl = 60\nfor_each = {{ for each in aws_acm_certificate.cert."
        "domain_validation_options : each.domain_name => each }\n"
        'name = each.value.resource_record_name\ntype = "CNAME"\n'
        "records = [each.value.resource_record_value]\n}\n",
    )
    [failure] = root.explain(root.terraform.failing("plan", "-json"))["diagnostics"]
    assert (failure["id"], failure["address"]) == ("for-each-unknown", "aws_route53_record.proof")
    assert root.explain(root.terraform.failing("plan"))["diagnostics"] == [failure]

    form = failure["edit"].replace("OTHER_DOMAIN", names[1]).replace("DOMAIN", names[0])
    in_certificate, in_record = form.split("\n\n")
    root.write("certificate", f"{certificate}{in_certificate}\n}}\n")
    root.write("proof", f"{record}ttl = 60\n{in_record}}}\n")
    assert root.terraform.apply() == "3 added, 0 changed, 0 destroyed"
    root.assert_settled()

    say("boto3", "both validation records are deleted, and Terraform has forgotten them")
    root.terraform.run("state", "rm", "aws_route53_record.proof")
    root.aws.delete(ZONE, [each for each in root.aws.records(ZONE) if "acm-valid" in str(each)])
    findings = zonedrift.scan(root.state, root.env, expect=1).report["findings"]
    assert [finding["kind"] for finding in findings] == ["cert_validation"] * 2
    root.write("proof", "\n".join(finding["advice"][0]["hcl"] for finding in findings))
    root.terraform.apply()
    root.assert_settled()
