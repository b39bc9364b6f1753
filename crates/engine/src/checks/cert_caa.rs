//! `cert_caa`: a CAA record shuts out the certificate's issuer.

use zonedrift_model::{DnsName, Kind, Provider};

use super::Pass;
use super::certificates::{Managed, managed};
use crate::compare::rdata::caa_property;
use crate::draft::Problem;
use crate::public_dns::{Needs, PublicDns, Verdict, values};

/// Any one is enough; the first is the one to recommend.
fn issuers(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::Aws => &["amazon.com", "amazontrust.com", "awstrust.com", "amazonaws.com"],
        Provider::Google => &["pki.goog", "letsencrypt.org"],
    }
}

#[derive(Clone)]
struct Refusal {
    name: DnsName,
    tag: &'static str,
    values: Vec<String>,
}

pub fn check(pass: &mut Pass<'_>) {
    for certificate in managed(pass.estate).filter(Managed::depends_on_dns) {
        for domain in &certificate.live.domains {
            let mut draft = certificate.draft(Kind::CertCaa, Some(domain));
            let verdict = judge(pass, &certificate, domain, &mut draft.needs);
            pass.conclude(draft, verdict);
        }
    }
}

pub fn judge(
    pass: &Pass<'_>,
    certificate: &Managed<'_>,
    domain: &DnsName,
    needs: &mut Needs,
) -> Verdict<Problem> {
    let issuers = issuers(certificate.id.provider());
    let base = domain.wildcard_base();
    let verdict = climb(pass.dns, base.as_ref().unwrap_or(domain), base.is_some(), issuers, needs);
    verdict.map(|Refusal { name, tag, values }| {
        let wanted = format!("0 {tag} \"{}\"", issuers[0]);
        let cause = format!("the CAA record at {name} does not allow its issuer");
        let problem = certificate.blocked(pass.now, &cause, &format!("Add {wanted} to {name} CAA"));
        let secrecy = pass.estate.secrecy(&name, "CAA");
        let values: Vec<_> = values.iter().map(|value| secrecy.show(value)).collect();
        problem.comparing("caa", vec![wanted], values)
    })
}

/// The first CAA set at or above `name` decides alone.
fn climb(
    dns: &PublicDns<'_>,
    name: &DnsName,
    wildcard: bool,
    issuers: &[&str],
    needs: &mut Needs,
) -> Verdict<Refusal> {
    // Namesakes share one climb, whose cost would otherwise multiply at each label.
    let mut above = None;
    dns.judge(name, needs, |zone, needs| {
        if zone.sets(name, "CNAME").next().is_some() {
            // The authority would read the target's CAA records, which may be anywhere.
            return Verdict::Elsewhere;
        }
        if zone.sets(name, "CAA").next().is_none() {
            let Some(parent) = name.parent() else { return Verdict::Pass };
            let onward = || climb(dns, &parent, wildcard, issuers, needs);
            return above.get_or_insert_with(onward).clone();
        }
        let values: Vec<String> =
            zone.sets(name, "CAA").flat_map(values).map(str::to_owned).collect();
        let escapes = zone.id.provider().escapes();
        let properties: Vec<_> =
            values.iter().filter_map(|value| caa_property(value, escapes)).collect();
        let has = |wanted: &str| properties.iter().any(|(tag, _)| tag == wanted);
        let tag = if wildcard && has("issuewild") { "issuewild" } else { "issue" };
        let allows = |(found, text): &(String, String)| {
            let issuer = text.split(';').next().unwrap_or_default().trim();
            found == tag && issuers.iter().any(|ours| ours.eq_ignore_ascii_case(issuer))
        };
        match !has(tag) || properties.iter().any(allows) {
            true => Verdict::Pass,
            false => Verdict::Fail(Refusal { name: name.clone(), tag, values }),
        }
    })
}
