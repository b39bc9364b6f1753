"""What `explain` predicts for real plans equals what a scan finds after the real apply.

Each scenario is a module with a zone of its own, so that all can share one slow apply.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import backends, paths, process
from harness.aws import Aws, moto
from harness.fence import Fence
from harness.terraform import Terraform
from harness.zonedrift import CONFIG, Json

SCRATCH = Path(__file__).parent / "configurations" / "scratch"
ZONE = 'resource "aws_route53_zone" "main" {\n name = "ZONE"\n force_destroy = true\n}\n'
FOUND_ZONE = 'data "aws_route53_zone" "main" {\n name = "ZONE"\n}\n'
CHILD = 'resource "aws_route53_zone" "child" {\n name = "dev.ZONE"\n}\n'
CERTIFICATE = """resource "aws_acm_certificate" "site" {
  domain_name       = "ZONE"
  validation_method = "DNS"
}
"""
OPTION = "one(aws_acm_certificate.site.domain_validation_options).resource_record"
EXCLUSIVE = """resource "aws_route53_records_exclusive" "all" {
  zone_id = ZONE_ID
  resource_record_set {
    name = "www.ZONE"
    type = "A"
    ttl  = 300
    resource_records {
      value = "192.0.2.1"
    }
  }
}
"""
ADDRESS = 'resource "aws_eip" "web" {}\n'


def record(label: str, kind: str, value: str, *, name: str = "", more: str = "") -> str:
    """`value` is HCL if it starts with `[` or with a resource's type."""
    is_hcl = value.startswith(("[", "aws_"))
    return f"""resource "aws_route53_record" "{label}" {{
  zone_id = ZONE_ID
  name    = "{name or label}"
  type    = "{kind}"
  ttl     = 300
  records = {value if is_hcl else json.dumps([value])}
  {more}
}}
"""


def replaced_by(version: int) -> str:
    trigger = f'resource "terraform_data" "version" {{\n input = {version}\n}}\n'
    lifecycle = "create_before_destroy = true\n replace_triggered_by = [terraform_data.version]"
    return trigger + record(
        "www", "A", "192.0.2.1", more=f"{OVERWRITE}\nlifecycle {{\n{lifecycle}\n}}"
    )


OVERWRITE = "allow_overwrite = true"
WWW = record("www", "A", "192.0.2.1")
SHOP = record("shop", "CNAME", "www.ZONE")
DELEGATION = record("dev", "NS", "aws_route53_zone.child.name_servers")
VALIDATION = record("proof", "CNAME", f"[{OPTION}_value]", name=f"${{{OPTION}_name}}")
FORGET = "removed {\n from = aws_route53_record.www\n lifecycle {\n destroy = false\n }\n}\n"
MOVED = "moved {\n from = aws_route53_record.www\n to = aws_route53_record.site\n}\n"


@dataclass(frozen=True)
class Scenario:
    before: str
    after: str
    #: What another team's state has in the same zone.
    other: str = ""
    #: The kinds of finding: `+` for one that is introduced, and `-` for one that is resolved.
    expected: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


SCENARIOS = {
    "target": Scenario(ZONE + WWW, ZONE, SHOP, ["+dangling"]),
    "wildcard": Scenario(
        ZONE + record("any", "A", "192.0.2.1", name="*"), ZONE, SHOP, ["+dangling"]
    ),
    "restored": Scenario(ZONE, ZONE + WWW, SHOP, ["-dangling"]),
    "overwritten": Scenario(
        ZONE,
        ZONE + record("spf", "TXT", "v=spf1 -all", more=OVERWRITE),
        record("spf", "TXT", "v=spf1 mx -all"),
        ["+conflict"],
    ),
    "shared": Scenario(
        ZONE + WWW, ZONE, record("www", "A", "192.0.2.1", more=OVERWRITE), ["+missing"]
    ),
    "forgotten": Scenario(ZONE + WWW, ZONE + FORGET, SHOP, ["+unmanaged"]),
    "moved": Scenario(
        ZONE + WWW, ZONE + record("site", "A", "192.0.2.1", name="www") + MOVED, SHOP
    ),
    "created-first": Scenario(
        ZONE + replaced_by(1),
        ZONE + replaced_by(2),
        SHOP,
        ["+dangling", "+missing"],
        ["record-deleted-and-created"],
    ),
    "exclusive": Scenario(ZONE + WWW, ZONE + WWW + EXCLUSIVE, SHOP, ["+conflict", "+missing"]),
    "destroyed": Scenario(ZONE + WWW, "", SHOP, ["+missing"]),
    "undelegated": Scenario(ZONE, ZONE + CHILD, expected=["+delegation"]),
    "delegated": Scenario(ZONE, ZONE + CHILD + DELEGATION),
    "delegation-deleted": Scenario(
        ZONE + CHILD + DELEGATION, ZONE + CHILD, expected=["+delegation"]
    ),
    "validation": Scenario(
        ZONE + CERTIFICATE + VALIDATION,
        ZONE + CERTIFICATE,
        expected=["+cert_validation"],
        warnings=["validation-record-removed"],
    ),
    "caa": Scenario(
        ZONE + CERTIFICATE + VALIDATION,
        ZONE + CERTIFICATE + VALIDATION + record("caa", "CAA", '0 issue "pki.goog"', name="ZONE"),
        expected=["+cert_caa"],
    ),
    "released": Scenario(
        ZONE
        + ADDRESS
        + record(
            "www", "A", "[aws_eip.web.public_ip]", more="lifecycle {\n ignore_changes = all\n}"
        ),
        ZONE + record("www", "A", "192.0.2.1", more="lifecycle {\n ignore_changes = all\n}"),
        warnings=["target-released"],
    ),
}


@dataclass(frozen=True)
class Outcome:
    #: The report of `explain` for each scenario's plan, and under `all` for the whole plan.
    predicted: dict[str, Json]
    before: list[Json]
    after: list[Json]


def write_modules(terraform: Terraform, modules: dict[str, str], zone_id: str) -> None:
    for name, text in modules.items():
        (terraform.root / name).mkdir(exist_ok=True)
        text_here = text.replace("ZONE_ID", zone_id).replace("ZONE", f"{name}.example")
        (terraform.root / name / "main.tf").write_text(text_here)
    calls = (f'module "{name}" {{\n source = "./{name}"\n}}\n' for name in modules)
    (terraform.root / "main.tf").write_text("".join(calls))
    terraform.run("get")


@pytest.fixture(scope="module")
def outcome(tmp_path_factory: pytest.TempPathFactory, tool_fence: Fence) -> Outcome:
    with moto(tmp_path_factory.mktemp("moto"), tool_fence.env) as aws:
        return plan_and_apply(tmp_path_factory, aws, {**tool_fence.env, **aws.env})


def plan_and_apply(folders: pytest.TempPathFactory, aws: Aws, env: process.Env) -> Outcome:
    own, other = (
        Terraform("terraform", SCRATCH, backends.s3(aws, "impact", key), folders.mktemp(key), env)
        for key in ("own", "other")
    )
    (own.root / "zonedrift.toml").write_text(CONFIG.replace("20", "200"))
    estate = ["--from", own.backend.source, other.backend.source, "--format=json"]
    estate.append(f"--config={own.root / 'zonedrift.toml'}")

    def zonedrift(*arguments: str) -> Json:
        command: process.Command = [paths.zonedrift(), *arguments, *estate]
        report: Json = json.loads(process.run(command, {**env, **own.backend.env}, expect=1).stdout)
        return report

    def predict(name: str) -> Json:
        plan = own.root / f"{name}.tfplan"
        target = [] if name == "all" else [f"-target=module.{name}", "-target=module.moved"]
        own.run("plan", "-lock=false", f"-out={plan}", *target)
        plan.with_suffix(".json").write_text(own.run("show", "-json", str(plan)))
        return zonedrift("explain", str(plan.with_suffix(".json")))

    write_modules(
        own,
        {name: each.before for name, each in SCENARIOS.items()},
        "aws_route53_zone.main.zone_id",
    )
    own.apply()
    others = {name: FOUND_ZONE + each.other for name, each in SCENARIOS.items() if each.other}
    write_modules(other, others, "data.aws_route53_zone.main.zone_id")
    other.apply()
    before = zonedrift("scan")["findings"]

    write_modules(
        own, {name: each.after for name, each in SCENARIOS.items()}, "aws_route53_zone.main.zone_id"
    )
    # A plan that only moves a resource exits 0, so that scenario is part of every other plan.
    names = [name for name in [*SCENARIOS, "all"] if name != "moved"]
    with ThreadPoolExecutor(2) as pool:
        predicted = dict(zip(names, pool.map(predict, names), strict=True))
    own.apply(str(own.root / "all.tfplan"))
    return Outcome(predicted, before, zonedrift("scan")["findings"])


def described(findings: list[Json]) -> set[tuple[str, ...]]:
    """Leaves out the ids, which depend on those of new zones."""
    fields = ("kind", "name", "type", "domain", "state", "address")
    return {tuple(str(finding[name]) for name in fields) for finding in findings}


@pytest.mark.parametrize("name", [name for name in [*SCENARIOS, "all"] if name != "moved"])
def test_the_prediction_equals_a_scan_after_the_apply(name: str, outcome: Outcome) -> None:
    def of_scenario(findings: list[Json]) -> set[tuple[str, ...]]:
        suffix = ".example" if name == "all" else f".{name}.example"
        return described([each for each in findings if f".{each['name']}".endswith(suffix)])

    report = outcome.predicted[name]
    impact = report["impact"]
    before, after = of_scenario(outcome.before), of_scenario(outcome.after)
    assert impact["complete"]
    assert impact["state"] == "s3://impact/own"
    assert described(impact["introduced"]) == after - before
    assert described(impact["resolved"]) == before - after
    assert all(each["causes"] for each in impact["introduced"] + impact["resolved"])

    if scenario := SCENARIOS.get(name):
        kinds = [f"+{kind}" for kind, *_ in after - before] + [
            f"-{kind}" for kind, *_ in before - after
        ]
        assert sorted(kinds) == scenario.expected
        assert [each["id"] for each in report["diagnostics"]] == scenario.warnings
