"""What zonedrift must say of tests/fixtures/aws as applied to moto, wherever the state is kept."""

from harness.zonedrift import Scan

#: In clear text in the state, as an attribute and as an output.
SECRET = "fixture-secret-do-not-leak"

RESOURCES = {
    "aws_acm_certificate": 1,
    "aws_route53_health_check": 1,
    "aws_route53_record": 28,
    "aws_route53_zone": 3,
}

#: moto returns an alias target as it was sent, and the provider stores it in lower case without
#: the final dot. No quirk of moto causes a finding, so none is excused.
EQUIVALENCES = [
    ("aws_route53_record.apex_a", "alias", "name-case"),
    ("aws_route53_record.apex_aaaa", "alias", "name-case"),
    ("aws_route53_record.ci", "alias", "name-case"),
    ("aws_route53_record.ci", "alias", "trailing-dot"),
]


def assert_clean(scan: Scan) -> None:
    report = scan.report
    assert report["errors"] == []
    assert report["complete"] is True
    assert report["findings"] == []
    assert report["summary"]["resources"] == RESOURCES
    forgiven = [(each["address"], each["field"], each["rule"]) for each in report["equivalences"]]
    assert sorted(forgiven) == EQUIVALENCES
    assert SECRET not in scan.output
