//! What each kind of finding means, and what to do about one.

use zonedrift_model::{Finding, Kind, Provider};

use crate::report::printable;

pub struct Step {
    pub text: String,
    pub command: Option<String>,
}

pub fn label(kind: &Kind) -> &'static str {
    match kind {
        Kind::Changed => "Changed",
        Kind::Missing => "Missing",
        Kind::Unmanaged => "Unmanaged",
        Kind::Conflict => "Conflict",
        Kind::Delegation => "Broken delegation",
        Kind::Dangling => "Dangling",
        Kind::CertValidation => "Certificate validation",
        Kind::CertCaa => "Certificate CAA",
        Kind::CertStatus => "Certificate failed",
        Kind::CertExpiring => "Certificate expiring",
    }
}

pub fn meaning(kind: &Kind) -> &'static str {
    match kind {
        Kind::Changed => {
            "Somebody or something changed it outside Terraform. The next apply may undo that."
        }
        Kind::Missing => {
            "Terraform created it and the cloud no longer has it, so whatever relies on it may be failing."
        }
        Kind::Unmanaged => {
            "It is live in a watched zone, but none of the watched states declares it."
        }
        Kind::Conflict => {
            "Several resources own one record, so its value depends on which was applied last."
        }
        Kind::Delegation => {
            "Resolvers are not sent to this zone's name servers, so its records may not be the ones that answer."
        }
        Kind::Dangling => {
            "It points at something that is gone. Lookups fail, and whoever claims the target gets the name."
        }
        Kind::CertValidation => {
            "The authority checks DNS before it issues or renews, and that check would fail today."
        }
        Kind::CertCaa => {
            "A CAA record says who may issue for a name, and this certificate's authority is not among them."
        }
        Kind::CertStatus => {
            "The cloud reports that the certificate has failed. Clients may reject it, now or at its expiry."
        }
        Kind::CertExpiring => {
            "The certificate runs out soon and has not been renewed. After that, clients reject it."
        }
    }
}

pub fn steps(finding: &Finding) -> Vec<Step> {
    let step = |text: &str, command| Step { text: text.to_owned(), command };
    let terraform = |verb, flag: &str| {
        let address = finding.address.as_deref()?;
        Some(format!("terraform {verb} {flag}={}", quoted(address)?))
    };
    let dig =
        |options: &str, name: Option<&str>| Some(format!("dig {options} -q {}", quoted(name?)?));
    let name = finding.name.as_ref().map(|name| name.as_str());
    let apply = terraform("apply", "-target");
    match finding.kind {
        Kind::Changed => vec![
            step(
                "If the change is a mistake, put it back. Terraform shows its plan and asks first.",
                apply,
            ),
            step(
                "If it is meant, write the actual value into the configuration and apply that.",
                None,
            ),
        ],
        Kind::Missing => vec![
            step(
                "If it is still needed, create it again. Terraform shows its plan and asks first.",
                apply,
            ),
            step(
                "If it was deleted on purpose, remove it from the configuration and apply that.",
                None,
            ),
        ],
        Kind::Unmanaged => vec![
            step(
                "To keep it, write a resource for it and import it under that resource's name. If the zone has an exclusive list of records, add it there instead.",
                import(finding),
            ),
            step(
                "If nobody needs it, delete it in the cloud. If another state owns it, watch that state too.",
                None,
            ),
        ],
        Kind::Conflict => {
            let choose = "Keep one owner. Make each of the others forget the record before you \
                          delete its block, or its next apply deletes the live record.";
            let forget = finding.claims.iter().map(|claim| Step {
                text: format!("To take it out of {}:", printable(&claim.state)),
                command: quoted(&claim.address)
                    .map(|address| format!("terraform state rm {address}")),
            });
            [step(choose, None)].into_iter().chain(forget).collect()
        }
        Kind::Delegation => vec![
            step("See where resolvers are sent today.", dig("+trace -t NS", name)),
            step("Correct the NS record in the parent zone, or at the registrar.", None),
        ],
        Kind::Dangling => vec![
            step("See what the name leads to today.", dig("+noall +answer +comments", name)),
            step(
                "If the target is gone for good, delete the record now, before anybody can claim the target. Otherwise restore the target.",
                None,
            ),
        ],
        Kind::CertValidation => {
            let record = finding.fields.iter().find(|diff| diff.field == "validation_record");
            let wanted = record.and_then(|diff| diff.expected.as_str()?.split_once(" CNAME "));
            vec![
                step(
                    "Put the record that the message names into Terraform, and keep it there: every renewal needs it.",
                    None,
                ),
                match wanted {
                    Some((name, _)) => {
                        step("Check that the public sees it.", dig("+short -t CNAME", Some(name)))
                    }
                    None => step(
                        "Check that the public sees it.",
                        dig("+short", finding.domain.as_ref().map(|domain| domain.as_str())),
                    ),
                },
            ]
        }
        Kind::CertCaa => vec![step(
            "Add the expected value to the CAA record that the message names. Keep its other values, which other certificates may need.",
            None,
        )],
        Kind::CertStatus => vec![
            step("Mend the cause first, or a new certificate fails in the same way.", None),
            step(
                "If it must be replaced, read the plan for whatever uses it before you agree.",
                terraform("apply", "-replace"),
            ),
        ],
        Kind::CertExpiring => vec![
            step(
                "If it is imported, get a new one from its issuer, put that into the configuration and apply.",
                apply,
            ),
            step(
                "If the cloud issued it, see that it is in use and that each of its domains validates.",
                None,
            ),
        ],
    }
}

fn import(finding: &Finding) -> Option<String> {
    let (zone, name) = (finding.zone.as_ref()?, finding.name.as_ref()?);
    let record_type = finding.record_type.as_ref()?;
    let (resource, id) = match (finding.provider, &finding.set_identifier) {
        (Provider::Aws, None) => ("aws_route53_record", format!("{zone}_{name}_{record_type}")),
        (Provider::Aws, Some(set)) => {
            ("aws_route53_record", format!("{zone}_{name}_{record_type}_{set}"))
        }
        (Provider::Google, _) => ("google_dns_record_set", format!("{zone}/{name}./{record_type}")),
    };
    Some(format!("terraform import {resource}.NAME {}", quoted(&id)?))
}

/// One word for a POSIX shell. `None` for text that would not look like what gets pasted.
fn quoted(text: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte);
    match text.bytes().all(is_plain) && !text.is_empty() {
        true => Some(text.to_owned()),
        false => (printable(text) == text).then(|| format!("'{}'", text.replace('\'', r"'\''"))),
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
            let script = format!("printf '<%s>' {}", quoted(word).unwrap());
            let output = Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("<{word}>"));
        }
        assert_eq!(quoted("a\nb"), None);
    }
}
