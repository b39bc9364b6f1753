"""The life of one finding, from a change behind Terraform's back to the apply that undoes it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import expected, wait, zonedrift
from harness.aws import Aws
from harness.fence import Fence
from harness.slack import Slack
from harness.terraform import Terraform
from harness.transcript import heading, say
from harness.zonedrift import Daemon, Json

ZONE, NAME, ADDRESS = "example.com", "mail.example.com", "aws_route53_record.mail_a"
DECLARED = ["192.0.2.25", "192.0.2.26"]
TAMPERED = ["203.0.113.66"]


@pytest.fixture(autouse=True)
def restore_the_record(estate: Terraform, aws: Aws) -> Iterator[None]:
    """A failure before the apply must not leave drift for the tests that follow."""
    yield
    aws.upsert(ZONE, NAME, "A", 300, DECLARED)


def test_drift_is_alerted_once_and_resolved_by_an_apply(
    estate: Terraform, aws: Aws, fence: Fence, slack: Slack, tmp_path: Path
) -> None:
    heading("A record is changed behind Terraform's back")
    source = estate.backend.source
    env = {**fence.env, **aws.env, **estate.backend.env, **slack.env}
    assert expected.SECRET in estate.run("state", "pull")

    expected.assert_clean(zonedrift.scan(source, env))
    resources, forgiven = sum(expected.RESOURCES.values()), len(expected.EQUIVALENCES)
    say("zonedrift", f"scan: {resources} resources, no finding, {forgiven} respellings forgiven")

    with zonedrift.serve(source, env, tmp_path) as daemon:
        assert_quiet(daemon, slack)

        aws.upsert(ZONE, NAME, "A", 300, TAMPERED)
        say("boto3", f"{NAME} A is now {TAMPERED[0]}")
        finding = assert_opened_once(daemon, slack, source)

        outcome = estate.apply()
        say("terraform", f"apply: {outcome}")
        assert outcome == "0 added, 1 changed, 0 destroyed"
        assert_resolved_once(daemon, slack, finding)

        assert daemon.server.terminate(seconds=10) == 0
        say("zonedrift", "SIGTERM: exit 0")

    log = daemon.server.log.read_text()
    assert finding["id"] in log
    logs = [log, (tmp_path / "data" / "postgres.log").read_text()]
    assert [
        text for text in logs + daemon.responses + slack.bodies if expected.SECRET in text
    ] == []
    say("secret", f"in no log, none of {len(daemon.responses)} responses and neither message")

    assert fence.refused == []
    say("fence", "zonedrift sent it nothing")


def assert_quiet(daemon: Daemon, slack: Slack) -> None:
    daemon.settle()
    sources = daemon.sources()
    assert Counter(source["kind"] for source in sources if source["healthy"]) == {
        "state": 1,
        "route53_zone": 3,
        "route53_health_checks": 1,
        "acm_certificates": 1,
    }
    assert daemon.findings() == []
    assert slack.messages == []
    say("zonedrift", f"serve: {len(sources)} healthy sources, no finding, no message")


def assert_opened_once(daemon: Daemon, slack: Slack, source: str) -> Json:
    wait.until("a finding to open", lambda: daemon.findings("open"))
    say("zonedrift", "a finding is open")
    daemon.settle()

    [finding] = daemon.findings()
    assert daemon.api(f"findings/{finding['id']}")["address"] == ADDRESS
    wanted = {
        "status": "open",
        "kind": "changed",
        "severity": "critical",
        "state": source,
        "address": ADDRESS,
        "name": NAME,
        "type": "A",
        "fields": [{"field": "records", "expected": DECLARED, "actual": TAMPERED}],
        "stale": False,
    }
    assert {key: finding[key] for key in wanted} == wanted
    say("api", f"1 finding: changed {ADDRESS}, {', '.join(DECLARED)} -> {TAMPERED[0]}")

    [message] = slack.messages
    assert "opened" in message["text"]
    for detail in [finding["id"], ADDRESS, NAME, *DECLARED, *TAMPERED]:
        assert detail in slack.bodies[0]
    say("slack", f"1 message: {message['text']}")
    return finding


def assert_resolved_once(daemon: Daemon, slack: Slack, opened: Json) -> None:
    daemon.settle()
    [finding] = daemon.findings()
    assert finding["id"] == opened["id"]
    assert (finding["status"], finding["resolution"]) == ("resolved", "cloud_restored")
    say("api", f"the same finding is resolved: {finding['resolution']}")

    [_opening, message] = slack.messages
    assert "resolved" in message["text"]
    assert NAME in message["text"]
    say("slack", f"1 more message: {message['text']}")
