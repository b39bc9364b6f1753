//! A state of the AWS provider, as Terraform wrote it.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zonedrift_model::Settings;
use zonedrift_model::{Declared, ObjectId};

use crate::support::*;

#[test]
fn every_supported_instance_is_read_and_no_other() {
    let state = read(AWS);
    assert_eq!(state.lineage, "3decd22d-ec7b-d0b4-dca5-65510e105877");
    let expected = [
        ("aws_acm_certificate", 1),
        ("aws_route53_health_check", 1),
        ("aws_route53_record", 28),
        ("aws_route53_zone", 3),
    ];
    assert_eq!(counts(&state), expected);
}

#[test]
fn addresses_are_spelled_as_terraform_lists_them() {
    let listed = r#"
        aws_acm_certificate.site
        aws_route53_health_check.primary
        aws_route53_record.apex_a
        aws_route53_record.apex_aaaa
        aws_route53_record.apex_txt
        aws_route53_record.api["blue"]
        aws_route53_record.api["green"]
        aws_route53_record.caa
        aws_route53_record.ci
        aws_route53_record.dkim
        aws_route53_record.docs
        aws_route53_record.legacy
        aws_route53_record.mail_a
        aws_route53_record.mail_aaaa
        aws_route53_record.mx
        aws_route53_record.node[0]
        aws_route53_record.node[1]
        aws_route53_record.node[2]
        aws_route53_record.pay_primary
        aws_route53_record.pay_secondary
        aws_route53_record.sip
        aws_route53_record.status
        aws_route53_record.validation["*.apps.example.com"]
        aws_route53_record.validation["*.example.com"]
        aws_route53_record.validation["example.com"]
        aws_route53_record.wildcard
        aws_route53_record.www
        aws_route53_zone.private
        aws_route53_zone.public
        module.staging.aws_route53_record.delegation
        module.staging.aws_route53_record.host["app"]
        module.staging.aws_route53_record.host["db"]
        module.staging.aws_route53_zone.this
    "#;
    assert_eq!(
        addresses(&read(AWS)),
        listed.split_whitespace().collect::<Vec<_>>()
    );
}

#[test]
fn the_apex_and_its_wildcard_claim_one_validation_record() {
    let state = read(AWS);
    let keys = state
        .resources
        .iter()
        .filter_map(|resource| match &resource.declared {
            Declared::Record { zone, set, .. } => Some((zone, &set.key)),
            _ => None,
        });
    assert_eq!(keys.collect::<BTreeSet<_>>().len(), 27);
    assert_eq!(
        set(&state, r#"aws_route53_record.validation["example.com"]"#),
        set(&state, r#"aws_route53_record.validation["*.example.com"]"#),
    );
}

#[test]
fn owner_names_are_absolute_however_they_were_configured() {
    let state = read(AWS);
    for (record, name) in [
        ("www", "www.example.com"),
        ("mx", "example.com"),
        ("docs", "docs.example.com"),
        ("wildcard", "*.apps.example.com"),
        ("node[2]", "node-2.internal.example.com"),
    ] {
        assert_eq!(
            set(&state, &format!("aws_route53_record.{record}"))
                .key
                .name
                .as_str(),
            name
        );
    }
}

#[test]
fn aliases_and_routing_policies_are_read_whole() {
    let state = read(AWS);
    let health_check = object(&state, "aws_route53_health_check.primary")
        .id
        .to_string();
    let alias = json!({ "alias": {
        "name": "legacy-1234567890.us-east-1.elb.amazonaws.com",
        "zone_id": "Z35SXDOTRQ7X7K",
        "evaluate_target_health": false,
    }});
    let weighted = json!({
        "ttl": 30, "values": ["api-blue.example.net"],
        "routing": { "weighted_routing_policy": { "weight": 90 } },
    });
    let failover = json!({
        "ttl": 30, "values": ["198.51.100.1"], "health_check_id": health_check,
        "routing": { "failover_routing_policy": { "type": "PRIMARY" } },
    });
    for (record, set_identifier, data) in [
        ("legacy", None, alias),
        (r#"api["blue"]"#, Some("blue"), weighted),
        ("pay_primary", Some("primary"), failover),
    ] {
        let set = set(&state, &format!("aws_route53_record.{record}"));
        assert_eq!(set.key.set_identifier.as_deref(), set_identifier);
        assert_eq!(json!(set.data), data);
    }
}

#[test]
fn only_text_values_get_outer_quotes() {
    let state = read(AWS);
    let values = |record| {
        &set(&state, &format!("aws_route53_record.{record}"))
            .data
            .values
    };
    assert!(values("apex_txt").contains(&r#""v=spf1 mx include:_spf.example.net -all""#.into()));
    assert!(values("caa").contains(&r#"0 issue "amazon.com""#.into()));
    let lengths: Vec<_> = values("dkim")[0].split('"').map(str::len).collect();
    assert_eq!(lengths, [0, 255, 0, 155, 0]);
}

#[test]
fn zones_have_their_id_visibility_and_merged_tags() {
    let state = read(AWS);
    let private = object(&state, "aws_route53_zone.private");
    assert_eq!(private.id.to_string(), "3ZCWO4D3827V8ZIXD4EJGT");
    assert_eq!(
        json!(private.tags),
        json!({ "managed-by": "terraform", "team": "platform" })
    );
    let Settings::Route53Zone(settings) = &private.settings else {
        panic!("not a zone")
    };
    assert_eq!(settings.vpc, ["vpc-fa2f51c52bf09bfa0"]);
    assert!(private.zone.as_ref().unwrap().private);

    let public = object(&state, "aws_route53_zone.public")
        .zone
        .as_ref()
        .unwrap();
    assert_eq!(
        (public.name.as_str(), public.private),
        ("example.com", false)
    );
    assert_eq!(public.name_servers.len(), 4);
}

#[test]
fn the_certificate_has_its_region_names_and_validation_records() {
    let state = read(AWS);
    let certificate = object(&state, "aws_acm_certificate.site");
    assert!(matches!(&certificate.id, ObjectId::AcmCertificate(arn) if arn.region == "us-east-1"));
    let settings = json!({ "acm_certificate": {
        "domain_name": "example.com",
        "subject_alternative_names": ["*.apps.example.com", "*.example.com", "example.com"],
        "key_algorithm": "RSA_2048",
        "options": { "certificate_transparency_logging_preference": "ENABLED" },
    }});
    assert_eq!(json!(certificate.settings), settings);
    let records = ["apps.example.com", "example.com"]
        .map(|domain| format!("_d930b28be6c5927595552b219965053e.{domain}"));
    assert_eq!(json!(certificate.validation_records), json!(records));
}

#[test]
fn sorted_keys_a_byte_order_mark_and_utf_16_change_nothing() {
    let mut sorted: Value = serde_json::from_str(AWS).unwrap();
    sorted.sort_all_objects();
    let marked = format!("\u{feff}{AWS}");
    // This is what `terraform state pull >` leaves in Windows PowerShell.
    let utf_16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for respelled in [sorted.to_string().into_bytes(), marked.into_bytes(), utf_16] {
        assert_eq!(read(respelled), read(AWS));
    }
}
