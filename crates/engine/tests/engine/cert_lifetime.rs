//! `cert_status` and `cert_expiring`.

use jiff::SignedDuration;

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
        (acm(), &["EXPIRED", "VALIDATION_TIMED_OUT", "FAILED", "REVOKED", "INACTIVE"][..]),
        (compute(), &["PROVISIONING_FAILED", "PROVISIONING_FAILED_PERMANENTLY", "RENEWAL_FAILED"]),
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
    for (certificate, status) in
        [(acm(), "PENDING_VALIDATION"), (compute(), "PROVISIONING"), (acm(), "SOMETHING_NEW")]
    {
        let world = World::of(&[&certificate]).edit_certificate(&certificate, |live| {
            (live.status, live.expires) = (status.into(), None);
        });
        assert_eq!(world.findings(), NOTHING, "{status}");
    }
}

#[test]
fn a_failed_renewal_fails_an_issued_certificate() {
    for (renewal, findings) in
        [("FAILED", FAILED), ("PENDING_VALIDATION", NOTHING), ("SUCCESS", NOTHING)]
    {
        let world = World::of(&[&acm()])
            .edit_certificate(&acm(), |live| live.renewal_status = renewal.into());
        assert_eq!(world.findings(), findings, "{renewal}");
    }
}

#[test]
fn the_warning_begins_under_30_days_at_aws_and_21_at_google_and_is_critical_under_7() {
    for (certificate, threshold) in [(acm(), 30), (compute(), 21), (manager(), 21)] {
        for (days, findings) in
            [(threshold, NOTHING), (threshold - 1, SOON), (7, SOON), (6, IMMINENT), (-1, IMMINENT)]
        {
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
    let unused = world.clone().edit_certificate(&acm(), |live| live.in_use = Some(false));
    let imported = world.edit_certificate(&acm(), |live| live.publicly_issued = false);
    assert_eq!(unused.findings(), SOON);
    assert_eq!(imported.findings(), SOON);
}

#[test]
fn each_cloud_has_a_threshold_of_its_own_to_configure() {
    let longer = SignedDuration::from_hours(50 * 24);
    for (certificate, by_aws, by_google) in [(acm(), SOON, NOTHING), (compute(), NOTHING, SOON)] {
        let world = expiring_in(&certificate, 40);
        let aws = world.clone().configure(|options| options.aws_expiry_warning = longer);
        let google = world.configure(|options| options.google_expiry_warning = longer);
        assert_eq!(aws.findings(), by_aws);
        assert_eq!(google.findings(), by_google);
    }
}

#[test]
fn the_message_gives_the_date_of_expiry() {
    let message = expiring_in(&acm(), 10).scan().only().message.clone();
    assert!(message.contains("2030-01-11"), "{message}");
}
