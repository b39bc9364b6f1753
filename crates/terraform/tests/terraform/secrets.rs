//! A state holds secrets, and none of them leaves the parser.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "fixture-secret-do-not-leak";

/// Everything that a caller could log or store.
fn shown(bytes: impl AsRef<[u8]>) -> String {
    match try_read(bytes) {
        Ok(state) => format!("{state:?} {}", json!(state)),
        Err(error) => format!("{error} {error:?}"),
    }
}

#[test]
fn a_secret_in_an_output_or_another_resource_is_not_kept() {
    assert_eq!(AWS.matches(SECRET).count(), 2);
    assert!(!format!("{:?}", read(AWS)).contains(SECRET));
}

#[test]
fn the_private_keys_of_certificates_are_not_kept() {
    let acm = json!({ "attributes": {
        "arn": "arn:aws:acm:eu-west-1:123456789012:certificate/a", "private_key": SECRET,
    }, "private": SECRET });
    let manager = json!({ "attributes": {
        "project": "prod", "name": "a", "self_managed": [{ "pem_private_key": SECRET }],
    }});
    let state = read(state_of(&[
        managed("aws_acm_certificate", "imported", &[acm]),
        managed(
            "google_certificate_manager_certificate",
            "imported",
            &[manager],
        ),
    ]));
    assert_eq!(state.resources.len(), 2);
    assert!(!format!("{state:?}").contains(SECRET));
}

#[test]
fn a_state_that_breaks_beside_a_secret_does_not_quote_it() {
    for (start, _) in AWS.match_indices(SECRET) {
        let (before, after) = AWS.split_at(start + SECRET.len());
        let unquoted = format!("{}{}", &AWS[..start - 1], &AWS[start..]);
        for broken in [before.to_owned(), format!("{before}\\x{after}"), unquoted] {
            assert!(try_read(&broken).is_err());
            assert!(!shown(&broken).contains(SECRET), "{}", shown(&broken));
        }
    }
}

#[test]
fn a_secret_of_the_wrong_shape_is_not_quoted() {
    let whole: Value = serde_json::from_str(&state_of(&[records(&[record()])])).unwrap();
    for (pointer, value) in [
        ("", json!(SECRET)),
        ("/version", json!(SECRET)),
        ("/resources", json!(SECRET)),
        ("/resources/0", json!(SECRET)),
        ("/resources/0/instances", json!(SECRET)),
        ("/resources/0/instances/0", json!(SECRET)),
        ("/resources/0/instances/0/attributes", json!(SECRET)),
        ("/resources/0/instances/0/attributes/ttl", json!(SECRET)),
        ("/resources/0/instances/0/attributes/records", json!(SECRET)),
        (
            "/resources/0/instances/0/attributes/fqdn",
            json!(format!("{SECRET}..")),
        ),
    ] {
        let mut broken = whole.clone();
        *broken.pointer_mut(pointer).unwrap() = value;
        let text = broken.to_string();
        assert!(try_read(&text).is_err(), "{pointer}");
        assert!(
            !shown(&text).contains(SECRET),
            "{pointer}: {}",
            shown(&text)
        );
    }
}
