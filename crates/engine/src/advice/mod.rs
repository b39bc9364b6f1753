//! What to do about a finding, both ways: put the cloud back, or make Terraform say what it does.
//!
//! It is worked out whenever a finding is shown, so stored ones get the advice of today's release.

mod drift;
mod resource;
mod shape;

use serde::Serialize;
use utoipa::ToSchema;
use zonedrift_model::{Finding, Kind, is_unprintable};

/// This is public JSON.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = AdviceStep)]
pub struct Step {
    pub way: Way,
    pub text: String,
    /// Terraform configuration.
    pub hcl: Option<String>,
    /// For a POSIX shell, in the state's Terraform folder, after any edit.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[schema(as = AdviceWay)]
pub enum Way {
    /// Change the cloud.
    Restore,
    /// Change the configuration.
    Adopt,
    /// Change nothing yet.
    Check,
}

impl Way {
    fn by(self, text: impl Into<String>) -> Step {
        Step { way: self, text: text.into(), hcl: None, command: None }
    }
}

impl Step {
    fn running(self, command: Option<String>) -> Self {
        Self { command, ..self }
    }

    fn writing(self, hcl: Option<String>) -> Self {
        Self { hcl, ..self }
    }
}

pub fn advise(finding: &Finding) -> Vec<Step> {
    use Way::*;
    let name = finding.name.as_ref().map(|name| name.as_str());
    let address = finding.address.as_deref();
    match finding.kind {
        Kind::Changed => drift::changed(finding),
        Kind::Missing => drift::missing(finding),
        Kind::Unmanaged => drift::unmanaged(finding),
        Kind::Conflict => drift::conflict(finding),
        Kind::Delegation => vec![
            Restore
                .by("Give these servers to the NS record in the parent zone, or to the registrar.")
                .writing(shape::expected_values(finding)),
            Adopt.by("If the name has moved to other servers for good, remove this zone from the configuration."),
            Check.by("See where resolvers are sent today.").running(dig("+trace -t NS", name)),
        ],
        Kind::Dangling => vec![
            Restore.by("If the target should exist, bring it back."),
            Adopt
                .by("If it is gone for good, delete the record and any resource for it now, before anybody can claim the target.")
                .running(terraform("destroy -target=", address)),
            Check.by("See what the name leads to today.").running(dig("+noall +answer +comments", name)),
        ],
        Kind::CertValidation => validation(finding),
        Kind::CertCaa => vec![
            Restore.by("Add the expected value to the CAA record that the message names. Keep its other values, which other certificates may need."),
            Adopt.by("If this authority is shut out on purpose, replace the certificate with one from an authority that the record allows."),
        ],
        Kind::CertStatus => vec![
            Restore
                .by("Mend the cause first, or a new certificate fails in the same way. Then replace it, and read the plan for whatever uses it.")
                .running(terraform("apply -replace=", address)),
            Adopt.by("If nothing needs it, remove it from the configuration."),
        ],
        Kind::CertExpiring => vec![
            Restore
                .by("If it is imported, put a new one from its issuer into the configuration. If the cloud issued it, see that it is in use and that each domain validates.")
                .running(terraform("apply -target=", address)),
            Adopt.by("If nothing needs it, remove it from the configuration."),
        ],
    }
}

fn validation(finding: &Finding) -> Vec<Step> {
    use Way::*;
    let give_up = Adopt
        .by("If the domain is no longer needed, take it off the certificate, which replaces that.");
    let Some(record) = &finding.validation_record else {
        let domain = finding.domain.as_ref().map(|domain| domain.as_str());
        return vec![
            Restore.by("Put the record that the message names into Terraform, and keep it there: every renewal needs it."),
            give_up,
            Check.by("See what the public is told.").running(dig("+short", domain)),
        ];
    };
    let mend = match &record.declared_by {
        Some(address) => Restore
            .by("This resource declares the record. See that it has this value, and apply it.")
            .writing(Some(resource::validation_value(record)))
            .running(terraform("apply -target=", Some(address))),
        None => Restore
            .by("Add the record to Terraform, and keep it there: every renewal needs it.")
            .writing(resource::validation_record(record))
            .running(Some("terraform apply".into())),
    };
    let check = dig("+short -t CNAME", Some(record.name.as_str()));
    vec![mend, give_up, Check.by("See what the public is told.").running(check)]
}

fn terraform(arguments: &str, address: Option<&str>) -> Option<String> {
    Some(format!("terraform {arguments}{}", shell_word(address?)?))
}

fn dig(options: &str, name: Option<&str>) -> Option<String> {
    Some(format!("dig {options} -q {}", shell_word(name?)?))
}

/// One word for a POSIX shell. `None` for text that would not look like what gets pasted.
pub fn shell_word(text: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte);
    match text.bytes().all(is_plain) && !text.is_empty() {
        true => Some(text.to_owned()),
        // As Terraform's own manual quotes an address, and as PowerShell reads it too.
        false => {
            (!text.contains(is_unprintable)).then(|| format!("'{}'", text.replace('\'', r"'\''")))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_shell_reads_a_quoted_word_back_as_it_was() {
        for word in ["a.b", r#"a.b["it's $HOME `echo x`"]"#, "*.example.com", r"a\052 b;", "~", ""]
        {
            let script = format!("printf '<%s>' {}", shell_word(word).unwrap());
            let output = Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("<{word}>"));
        }
        assert_eq!(shell_word("a\nb"), None);
    }
}
