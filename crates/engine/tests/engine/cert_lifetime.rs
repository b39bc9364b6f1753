//! `cert_status` and `cert_expiring`.

use jiff::SignedDuration;
use serde_json::json;
use zonedrift_engine::advice::StepKind;
use zonedrift_model::FailedDomain;
use zonedrift_model::Provider;

use crate::support::*;

const FAILED: &[&str] = &["critical cert_status example.com"];
const SOON: &[&str] = &["warning cert_expiring example.com"];
const IMMINENT: &[&str] = &["critical cert_expiring example.com"];

fn acm() -> Resource {
    acm_certificate(&["example.com"])
}

fn compute() -> Resource {
    compute_certificate(&["example.com"])
}

fn manager() -> Resource {
    manager_certificate(&["example.com"], &[])
}

fn expiring_in(certificate: &Resource, days: i64) -> World {
    World::of(&[certificate]).edit_certificate(certificate, |live| live.expires = in_days(days))
}

#[test]
fn a_failed_status_is_critical_and_never_also_expiring() {
    for (certificate, statuses) in [
        (
            acm(),
            &[
                "EXPIRED",
                "VALIDATION_TIMED_OUT",
                "FAILED",
                "REVOKED",
                "INACTIVE",
            ][..],
        ),
        (
            compute(),
            &[
                "PROVISIONING_FAILED",
                "PROVISIONING_FAILED_PERMANENTLY",
                "RENEWAL_FAILED",
            ],
        ),
        (manager(), &["FAILED"]),
    ] {
        for &status in statuses {
            let world = expiring_in(&certificate, 3)
                .edit_certificate(&certificate, |live| live.status = status.into());
            assert_eq!(world.findings(), FAILED, "{status}");
        }
    }
}

#[test]
fn pending_provisioning_and_unknown_statuses_are_not_findings() {
    for (certificate, status) in [
        (acm(), "PENDING_VALIDATION"),
        (compute(), "PROVISIONING"),
        (acm(), "SOMETHING_NEW"),
    ] {
        let world = World::of(&[&certificate]).edit_certificate(&certificate, |live| {
            (live.status, live.expires) = (status.into(), None);
        });
        assert_eq!(world.findings(), NOTHING, "{status}");
    }
}

#[test]
fn a_failed_renewal_is_critical_and_one_that_waits_for_validation_is_a_warning() {
    for (renewal, findings) in [
        ("FAILED", FAILED),
        ("PENDING_VALIDATION", SOON),
        ("SUCCESS", NOTHING),
    ] {
        let world = World::of(&[&acm()])
            .edit_certificate(&acm(), |live| live.renewal_status = renewal.into());
        assert_eq!(world.findings(), findings, "{renewal}");
    }
}

#[test]
fn the_warning_begins_under_30_days_at_aws_and_9_at_google_and_is_critical_under_7() {
    for (certificate, threshold) in [(acm(), 30), (compute(), 9), (manager(), 9)] {
        for (days, findings) in [
            (threshold, NOTHING),
            (threshold - 1, SOON),
            (7, SOON),
            (6, IMMINENT),
            (-1, IMMINENT),
        ] {
            assert_eq!(
                expiring_in(&certificate, days).findings(),
                findings,
                "{days} of {threshold}"
            );
        }
    }
}

#[test]
fn unused_and_imported_certificates_expire_too() {
    let world = expiring_in(&acm(), 10);
    let unused = world
        .clone()
        .edit_certificate(&acm(), |live| live.in_use = Some(false));
    let imported = world.edit_certificate(&acm(), |live| live.publicly_issued = false);
    assert_eq!(unused.findings(), SOON);
    assert_eq!(imported.findings(), SOON);
}

#[test]
fn each_cloud_has_a_threshold_of_its_own_to_configure() {
    let longer = SignedDuration::from_hours(50 * 24);
    for (certificate, by_aws, by_google) in [(acm(), SOON, NOTHING), (compute(), NOTHING, SOON)] {
        let world = expiring_in(&certificate, 40);
        let aws = world
            .clone()
            .configure(|options| options.expiry_warnings = [(Provider::Aws, longer)].into());
        let google = world
            .configure(|options| options.expiry_warnings = [(Provider::Google, longer)].into());
        assert_eq!(aws.findings(), by_aws);
        assert_eq!(google.findings(), by_google);
    }
}

#[test]
fn the_message_gives_the_date_of_expiry() {
    let message = expiring_in(&acm(), 10).scan().only().message.clone();
    assert!(message.contains("2030-01-11"), "{message}");
}

#[test]
fn the_warning_follows_the_lifetime() {
    let lasting = |lifetime: i64, left: i64| {
        let issued = in_days(left - lifetime);
        expiring_in(&acm(), left).edit_certificate(&acm(), |live| live.valid_from = issued)
    };
    for (lifetime, left, findings) in [
        (45, 9, NOTHING),
        (45, 8, SOON),
        (7, 2, NOTHING),
        (7, 1, IMMINENT),
        (395, 30, NOTHING),
    ] {
        assert_eq!(
            lasting(lifetime, left).findings(),
            findings,
            "{left} of {lifetime}"
        );
    }
    let edge = manager().with("scope", "EDGE_CACHE");
    let managed = json!({"domains": ["example.com"], "issuance_config": "projects/prod/x"});
    let private = manager().with_block("managed", managed);
    for (certificate, threshold) in [(edge, 6), (private, 5)] {
        assert_eq!(expiring_in(&certificate, threshold).findings(), NOTHING);
        assert_eq!(
            expiring_in(&certificate, threshold - 1).findings(),
            IMMINENT
        );
    }
    let uploaded =
        expiring_in(&compute(), 20).edit_certificate(&compute(), |live| live.imported = true);
    assert_eq!(uploaded.findings(), SOON);
}

#[test]
fn a_domain_that_google_fails_to_validate_is_critical_from_the_second_day() {
    let created = |days| {
        World::of(&[&compute()]).edit_certificate(&compute(), |live| {
            let (domain, reason) = ("example.com".into(), "FAILED_NOT_VISIBLE".into());
            live.failed_domains = vec![FailedDomain { domain, reason }];
            live.created = in_days(days);
        })
    };
    assert_eq!(created(0).findings(), NOTHING);
    let outcome = created(-1).scan();
    assert_eq!(outcome.lines(), FAILED);
    assert!(
        outcome
            .only()
            .message
            .contains("example.com: FAILED_NOT_VISIBLE")
    );
}

#[test]
fn only_a_certificate_that_acm_will_not_renew_may_be_deleted() {
    for eligible in [true, false] {
        let exported = expiring_in(&acm(), 10).edit_certificate(&acm(), |live| {
            (live.in_use, live.eligible_for_renewal) = (Some(false), Some(eligible));
        });
        let advice = exported.scan().advice();
        assert_eq!(
            advice.iter().any(|step| step.way == StepKind::Delete),
            !eligible
        );
    }
}
