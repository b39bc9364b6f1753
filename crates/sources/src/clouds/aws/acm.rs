//! Reads ACM certificates by ARN, and lists them for discovery.

use std::collections::BTreeSet;

use aws_config::{Region, SdkConfig};
use aws_sdk_acm::Client;
use aws_sdk_acm::primitives::DateTime;
use aws_sdk_acm::types::{
    CertificateDetail, CertificateKeyPairOrigin, CertificateType, DomainStatus, DomainValidation,
    Filters, KeyAlgorithm, RenewalEligibility, ValidationMethod,
};
use futures_util::TryFutureExt;
use jiff::Timestamp;
use zonedrift_model::providers::aws::{AcmArn, AcmCertificate, AcmOptions};
use zonedrift_model::{
    Certificate, Cname, Escapes, FailedDomain, ListedObject, LiveObject, ObjectId, Role,
    SerialNumber, Settings, Tags, Validation,
};

use super::{classify, text};
use crate::failure::{Failure, dns_name};
use crate::listing::all_pages;
use crate::pacer::Pacer;

pub struct Acm {
    client: Client,
    pacer: Pacer,
}

impl Acm {
    pub fn new(config: &SdkConfig, region: &str, pacer: Pacer) -> Self {
        let config =
            aws_sdk_acm::config::Builder::from(config).region(Region::new(region.to_owned()));
        Self {
            client: Client::from_conf(config.build()),
            pacer,
        }
    }

    pub async fn certificate(&self, arn: &AcmArn) -> Result<LiveObject, Failure> {
        let request = self.client.describe_certificate().certificate_arn(&arn.arn);
        let answer = self
            .pacer
            .call(|| {
                request
                    .clone()
                    .send()
                    .map_err(classify("acm:DescribeCertificate"))
            })
            .await?;
        let detail = answer
            .certificate()
            .ok_or_else(|| Failure::malformed("it has no certificate"))?;
        #[expect(
            deprecated,
            reason = "older certificates have it, and states still record it"
        )]
        let logging = detail
            .options()
            .and_then(|options| options.certificate_transparency_logging_preference());
        let settings = AcmCertificate {
            domain_name: text(detail.domain_name()),
            subject_alternative_names: detail.subject_alternative_names().to_vec(),
            key_algorithm: detail
                .key_algorithm()
                .map(|algorithm| algorithm.as_str().to_owned()),
            options: logging.map(|preference| AcmOptions {
                certificate_transparency_logging_preference: preference.as_str().to_owned(),
            }),
            certificate_body: detail
                .serial()
                .filter(|_| is_imported(detail))
                .map(SerialNumber::from_hex),
        };
        Ok(LiveObject {
            settings: Settings::AcmCertificate(settings),
            role: Role::Certificate(facts(detail)?),
        })
    }

    /// By default, ACM lists only RSA keys of two sizes, and nothing that was issued through ACME.
    pub async fn certificates(&self) -> Result<Vec<ListedObject>, Failure> {
        let key_types = KeyAlgorithm::values()
            .iter()
            .map(|name| KeyAlgorithm::from(*name));
        let origins = CertificateKeyPairOrigin::values()
            .iter()
            .map(|name| CertificateKeyPairOrigin::from(*name));
        let first = &self
            .client
            .list_certificates()
            .includes(
                Filters::builder()
                    .set_key_types(Some(key_types.collect()))
                    .build(),
            )
            .set_certificate_key_pair_origins(Some(origins.collect()));
        all_pages(|token| async move {
            let request = first.clone().set_next_token(token);
            let page = self
                .pacer
                .call(|| {
                    request
                        .clone()
                        .send()
                        .map_err(classify("acm:ListCertificates"))
                })
                .await?;
            let listed = page.certificate_summary_list().iter().map(|summary| {
                let arn = summary
                    .certificate_arn()
                    .and_then(AcmArn::parse)
                    .ok_or_else(|| Failure::malformed("a certificate has no ARN"))?;
                let owned_by_service = summary.managed_by().is_some()
                    || summary.certificate_key_pair_origin()
                        == Some(&CertificateKeyPairOrigin::Acme);
                Ok(ListedObject {
                    id: ObjectId::AcmCertificate(arn),
                    owned_by_service,
                })
            });
            Ok((listed.collect::<Result<_, Failure>>()?, page.next_token))
        })
        .await
    }

    pub async fn tags(&self, arn: &AcmArn) -> Result<Tags, Failure> {
        let request = self
            .client
            .list_tags_for_certificate()
            .certificate_arn(&arn.arn);
        let list = || {
            request
                .clone()
                .send()
                .map_err(classify("acm:ListTagsForCertificate"))
        };
        let answer = self.pacer.call(list).await?;
        Ok(answer
            .tags()
            .iter()
            .map(|tag| (tag.key().to_owned(), text(tag.value())))
            .collect())
    }
}

fn facts(detail: &CertificateDetail) -> Result<Certificate, Failure> {
    let renewal = detail.renewal_summary();
    // A renewal has its own, newer list. It goes first, since the first entry for a domain is used.
    let options = renewal
        .into_iter()
        .flat_map(|renewal| renewal.domain_validation_options());
    let validations = options
        .chain(detail.domain_validation_options())
        .filter_map(validation);
    let validations: Vec<Validation> = validations.collect::<Result<_, _>>()?;

    // An imported certificate's subject need not be a DNS name.
    let names = detail
        .subject_alternative_names()
        .iter()
        .map(String::as_str)
        .chain(detail.domain_name());
    let domains: BTreeSet<_> = names
        .filter_map(|name| name.parse().ok())
        .chain(
            validations
                .iter()
                .map(|validation| validation.domain.clone()),
        )
        .collect();
    let reason = detail
        .failure_reason()
        .or_else(|| renewal?.renewal_status_reason());
    let latest = renewal.map_or(detail.domain_validation_options(), |renewal| {
        renewal.domain_validation_options()
    });
    let time = |time: Option<&DateTime>| Timestamp::from_second(time?.secs()).ok();
    Ok(Certificate {
        imported: is_imported(detail),
        failed_domains: latest.iter().filter_map(failed_domain).collect(),
        created: time(detail.created_at()),
        valid_from: time(detail.not_before()),
        eligible_for_renewal: detail
            .renewal_eligibility()
            .map(|it| *it != RenewalEligibility::Ineligible),
        domains: domains.into_iter().collect(),
        publicly_issued: detail.r#type() == Some(&CertificateType::AmazonIssued),
        status: text(detail.status().map(|status| status.as_str())),
        renewal_status: text(renewal.map(|renewal| renewal.renewal_status().as_str())),
        failure_reason: text(reason.map(|reason| reason.as_str())),
        expires: time(detail.not_after()),
        in_use: Some(!detail.in_use_by().is_empty()),
        validations,
    })
}

fn is_imported(detail: &CertificateDetail) -> bool {
    detail.r#type() == Some(&CertificateType::Imported)
}

fn failed_domain(option: &DomainValidation) -> Option<FailedDomain> {
    let status = option
        .validation_status()
        .filter(|status| **status != DomainStatus::Success)?;
    Some(FailedDomain {
        domain: option.domain_name().into(),
        reason: status.as_str().into(),
    })
}

fn validation(option: &DomainValidation) -> Option<Result<Validation, Failure>> {
    let record = option
        .resource_record()
        .filter(|_| option.validation_method() == Some(&ValidationMethod::Dns))?;
    let parse = |name| dns_name(name, Escapes::Octal);
    let convert = || {
        let record = Cname {
            name: parse(record.name())?,
            target: parse(record.value())?,
        };
        Ok(Validation {
            domain: parse(option.domain_name())?,
            record,
        })
    };
    Some(convert())
}
