//! Amplify writes the records of a custom domain into Route 53 by itself.

use zonedrift_model::{DnsName, ServiceRecord};

use crate::attributes::{Attributes, Result};

pub fn records(attributes: Attributes<'_>) -> Result<Vec<ServiceRecord>> {
    let domain = attributes.text("domain_name")?;
    let hosts = attributes.blocks("sub_domain", |block| match block.text_ref("prefix")? {
        "" => Ok(domain.clone()),
        prefix => Ok(format!("{prefix}.{domain}")),
    })?;
    // It is a whole record, as in `_name.example.com. CNAME _value.acm-validations.aws.`
    let verification = attributes.text_ref("certificate_verification_dns_record")?;
    let parse = |name: &str| name.parse::<DnsName>().ok();
    let verification = verification.split_whitespace().next().and_then(parse);
    let hosts = hosts
        .iter()
        .filter_map(|host| parse(host))
        .map(ServiceRecord::CnameOrAlias);
    Ok(hosts
        .chain(verification.map(ServiceRecord::Cname))
        .collect())
}
