//! `aws_acm_certificate` and `aws_acm_certificate_validation`.

use serde_json::Value;
use zonedrift_model::Certificate;
use zonedrift_model::plan::{DnsFacts, ResourceKind};
use zonedrift_model::providers::aws::{AcmArn, AcmCertificate, AcmOptions};
use zonedrift_model::{Declared, DeclaredObject, Escapes, ObjectId, SerialNumber, Settings};

use crate::attributes::{AttributeError, Attributes, Result};
use crate::resources::resource_type::{DefaultValue, ResourceType, cnames_in, parseable_names};
use crate::resources::resource_type::{pending_certificate, texts_at};

pub const CERTIFICATE: ResourceType = ResourceType {
    decode: Some(certificate),
    name_field: Some("domain_name"),
    computed: &[
        "domain_validation_options",
        "not_after",
        "not_before",
        "renewal_eligibility",
        "renewal_summary",
        "status",
        "type",
        "validation_emails",
    ],
    defaulted: &[
        ("key_algorithm", DefaultValue::Reset(default_key_algorithm)),
        ("options", DefaultValue::Reset(default_options)),
        // When it was true, the apply renews the certificate.
        ("pending_renewal", DefaultValue::Reset(|_| false.into())),
        ("subject_alternative_names", DefaultValue::Unset),
        ("validation_method", DefaultValue::Unchanged),
    ],
    copied_into: &[("domain_name", "subject_alternative_names")],
    dns_facts,
    placeholder_id: Some(("arn", |token| {
        format!("arn:aws:acm:unknown:unknown:certificate/new-{token}")
    })),
    must_be_known: &["certificate_authority_arn", "certificate_body"],
    requested_certificate,
    ..ResourceType::new("aws_acm_certificate", ResourceKind::Certificate)
};

pub const VALIDATION: ResourceType = ResourceType::new(
    "aws_acm_certificate_validation",
    ResourceKind::ValidationWaiter,
);

/// Skips the status and dates, which go stale in a state, and the private key, which is a secret.
fn certificate(attributes: Attributes<'_>) -> Result<Declared> {
    let arn = attributes
        .optional("arn")?
        .map_or_else(|| attributes.required("id"), Ok)?;
    let arn = AcmArn::parse(&arn).ok_or(AttributeError::Shape("arn", "a certificate's ARN"))?;
    let logging = attributes
        .block_or_empty("options")?
        .optional("certificate_transparency_logging_preference")?;
    let certificate = AcmCertificate {
        domain_name: attributes.text("domain_name")?,
        subject_alternative_names: attributes.texts("subject_alternative_names")?,
        key_algorithm: attributes.optional("key_algorithm")?,
        options: logging.map(|preference| AcmOptions {
            certificate_transparency_logging_preference: preference,
        }),
        certificate_body: SerialNumber::from_pem(attributes.text_ref("certificate_body")?),
    };
    let validation_records = attributes.blocks("domain_validation_options", |option| {
        option.text("resource_record_name")
    })?;
    Ok(Declared::from(DeclaredObject {
        tags: Some(attributes.tags("tags_all", "tags")?),
        name: certificate.domain_name.parse().ok(),
        validation_records: parseable_names(&validation_records, Escapes::Octal),
        ..DeclaredObject::new(
            ObjectId::AcmCertificate(arn),
            Settings::AcmCertificate(certificate),
        )
    }))
}

fn requested_certificate(attributes: &Value) -> Option<Certificate> {
    let is_set = |name| !texts_at(attributes, name).is_empty();
    let is_public = !is_set("certificate_authority_arn") && !is_set("certificate_body");
    let domains = ["domain_name", "subject_alternative_names"];
    is_public.then(|| pending_certificate(attributes, &domains, "PENDING_VALIDATION"))
}

fn dns_facts(certificate: &Value) -> DnsFacts {
    let keys = ["resource_record_name", "resource_record_value"];
    DnsFacts {
        validation_records: cnames_in(
            &certificate["domain_validation_options"],
            keys,
            Escapes::Octal,
        ),
        ..DnsFacts::default()
    }
}

fn default_key_algorithm(before: &Value) -> Value {
    if before.is_null() {
        Value::Null
    } else {
        "RSA_2048".into()
    }
}

/// Resets only the options that are present, since each provider version has a different set.
fn default_options(options: &Value) -> Value {
    let mut options = options.clone();
    for (name, default) in [
        ("certificate_transparency_logging_preference", "ENABLED"),
        ("export", "DISABLED"),
    ] {
        if let Some(value) = options
            .get_mut(0)
            .and_then(|block| block.get_mut(name))
            .filter(|value| value.as_str().is_some_and(|text| !text.is_empty()))
        {
            *value = default.into();
        }
    }
    options
}
