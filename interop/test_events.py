"""The Terraform modules, and an event that goes through moto's EventBridge and SQS to an alert."""

import json
from datetime import UTC, datetime
from pathlib import Path

from harness import paths, wait, zonedrift
from harness.aws import Aws
from harness.backends import Backend
from harness.fence import Fence
from harness.slack import Slack
from harness.terraform import Terraform
from harness.transcript import heading, say

MODULES = paths.REPOSITORY / "deploy" / "terraform"
ZONE, OTHER_ACCOUNT = "events.example.org", "222222222222"
ESTATE = f"""
resource "aws_iam_role" "daemon" {{
  name               = "daemon"
  assume_role_policy = jsonencode({{ Version = "2012-10-17", Statement = [] }})
}}
module "home" {{
  source          = "{MODULES / "aws"}"
  daemon_role_arn = aws_iam_role.daemon.arn
  other_accounts  = ["{OTHER_ACCOUNT}"]
  regions         = ["eu-west-1"]
  state_buckets   = {{ events-states = "us-east-1" }}
  policies        = ["discovery"]
}}
provider "aws" {{
  alias                   = "other"
  region                  = "us-east-1"
  skip_metadata_api_check = true
  assume_role {{ role_arn = "arn:aws:iam::{OTHER_ACCOUNT}:role/admin" }}
}}
module "other" {{
  source          = "{MODULES / "aws"}"
  providers       = {{ aws = aws.other }}
  daemon_role_arn = aws_iam_role.daemon.arn
  forward_to      = module.home.forward_to
}}
resource "aws_route53_zone" "main" {{ name = "{ZONE}" }}
resource "aws_route53_record" "www" {{
  zone_id = aws_route53_zone.main.zone_id
  name    = "www"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.1"]
}}
output "queue_url" {{ value = module.home.queue_url }}
"""


def root_with(hcl: str, folder: Path, env: dict[str, str]) -> Terraform:
    """Terraform would copy a module with an absolute path, but not the policies beside it."""
    state = str(folder / "terraform.tfstate")
    (folder / "deploy").symlink_to(MODULES.parent)
    source = folder / "source"
    source.mkdir()
    (source / "main.tf").write_text(hcl.replace(str(MODULES.parent), "../deploy"))
    return Terraform("terraform", source, Backend("local", {"path": state}, state), folder, env)


def test_the_google_module_is_valid(tool_fence: Fence, tmp_path: Path) -> None:
    hcl = f"""module "zonedrift" {{
      source           = "{MODULES / "google"}"
      daemon_member    = "serviceAccount:zonedrift@ops.iam.gserviceaccount.com"
      project          = "ops"
      watched_projects = ["dns"]
    }}"""
    terraform = root_with(hcl, tmp_path, dict(tool_fence.env))
    assert json.loads(terraform.run("validate", "-json"))["diagnostics"] == []
    terraform.run("fmt", "-check", "-diff", "-recursive", str(MODULES))


def test_an_event_becomes_an_alert_that_names_the_caller(
    aws: Aws, slack: Slack, fence: Fence, tool_fence: Fence, tmp_path: Path
) -> None:
    heading("An event becomes an alert")
    provider = "".join(each.read_text() for each in (paths.FIXTURES / paths.SCRATCH).glob("*.tf"))
    terraform = root_with(provider + ESTATE, tmp_path, {**tool_fence.env, **aws.env})
    say("terraform", f"apply: {terraform.apply()}")
    terraform.run("plan", "-detailed-exitcode")

    env = {
        **fence.env,
        **aws.env,
        **slack.env,
        "ZONEDRIFT_EVENTS_QUEUE_URL": terraform.run("output", "-raw", "queue_url"),
        # So that no poll can find the change.
        "ZONEDRIFT_INTERVAL": "1h",
    }
    with zonedrift.serve(terraform.backend.source, env, tmp_path) as daemon:

        def is_ready() -> bool:
            summary = daemon.api("summary")
            return bool(summary["complete"]) and summary["unhealthy_sources"] == 0

        wait.until("a first read of every source", is_ready)
        aws.upsert(ZONE, f"www.{ZONE}", "A", 60, ["203.0.113.7"])
        # moto's Route 53 sends no events, so this stands for CloudTrail.
        record = {
            "name": f"www.{ZONE}",
            "type": "A",
            "tTL": 60,
            "resourceRecords": [{"value": "203.0.113.7"}],
        }
        call = {
            "eventID": "1",
            "eventName": "ChangeResourceRecordSets",
            "eventTime": datetime.now(UTC).isoformat(),
            "userIdentity": {"arn": "arn:aws:iam::123456789012:user/intern"},
            "requestParameters": {
                "hostedZoneId": aws.zone_id(ZONE),
                "changeBatch": {"changes": [{"action": "UPSERT", "resourceRecordSet": record}]},
            },
        }
        aws.events.put_events(
            Entries=[
                {
                    "Source": "aws.route53",
                    "DetailType": "AWS API Call via CloudTrail",
                    "Detail": json.dumps(call),
                }
            ]
        )
        [message] = wait.until("an alert", lambda: slack.messages)
        assert "user/intern" in json.dumps(message)
        assert [each["name"] for each in daemon.findings()] == [f"www.{ZONE}"]
    assert fence.refused == []
