use zonedrift_model::settings::{AcmCertificate, AcmOptions, Settings};
use zonedrift_model::{AcmArn, Declared, DeclaredObject, Escapes, ObjectId, SerialNumber};

use super::parseable_names;
use crate::attributes::{AttributeError, Attributes, Result};

/// Status and dates are stale by nature, and the key is a secret: none of them is read.
pub fn certificate(attributes: Attributes<'_>) -> Result<Declared> {
    let arn = attributes
        .optional("arn")?
        .map_or_else(|| attributes.required("id"), Ok)?;
    let arn = AcmArn::parse(&arn).ok_or(AttributeError::Shape("arn", "a certificate's ARN"))?;
    let logging = (attributes.block_or_empty("options")?)
        .optional("certificate_transparency_logging_preference")?;
    let certificate = AcmCertificate {
        domain_name: attributes.text("domain_name")?,
        subject_alternative_names: attributes.texts("subject_alternative_names")?,
        key_algorithm: attributes.optional("key_algorithm")?,
        options: logging.map(|preference| AcmOptions {
            certificate_transparency_logging_preference: preference,
        }),
        certificate_body: SerialNumber::from_pem(attributes.spelling("certificate_body")?),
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
