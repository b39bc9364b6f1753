//! `cert_caa`: a CAA record shuts out the certificate's issuer, by RFC 8659.

use zonedrift_model::dialect::HostFacts;
use zonedrift_model::{DnsName, Kind, RecordKey, RecordSet, ZoneId};

use super::certificates::{Managed, managed};
use super::draft::Problem;
use super::pass::Pass;
use crate::estate::{Estate, Secrecy};
use crate::lookup::{ChainEnd, CheckResult, Needs, Node, PublicDns};
use crate::record_data::{CaaProperty, caa_property};

/// The tags in IANA's registry. A critical property with any other forbids issuing.
const KNOWN_TAGS: [&str; 7] = [
    "issue",
    "issuewild",
    "iodef",
    "contactemail",
    "contactphone",
    "issuemail",
    "issuevmc",
];

/// The CAA set that decides, and does not allow the issuer.
#[derive(Clone)]
struct Refusal {
    zone: ZoneId,
    key: RecordKey,
    values: Vec<String>,
    cause: Cause,
    /// Whether the name of the set is the value of a sensitive CNAME.
    name_secrecy: Secrecy,
}

#[derive(Clone)]
enum Cause {
    /// No value with this tag names the issuer.
    NotListed(&'static str),
    UnknownCriticalTag,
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
) -> CheckResult<Problem> {
    let request = Request {
        estate: pass.estate,
        dns: pass.dns,
        issuers: (certificate.dialect.caa_issuers)(certificate.id),
        is_wildcard: domain.wildcard_base().is_some(),
    };
    request
        .climb(&domain.without_wildcard(), needs)
        .map(|refusal| {
            let Refusal {
                zone,
                key,
                values,
                cause,
                name_secrecy,
            } = refusal;
            let (name, issuer) = (name_secrecy.show(&key.name), request.issuers[0]);
            let (cause, remedy, expected) = match cause {
                Cause::NotListed(tag) => {
                    let wanted = format!("0 {tag} \"{issuer}\"");
                    (
                        "does not allow its issuer",
                        format!("Add {wanted} to {name} CAA"),
                        vec![wanted],
                    )
                }
                Cause::UnknownCriticalTag => (
                    "has a critical value with an unknown tag, which forbids every issuer",
                    "Correct the tag, or set that value's flag to 0".to_owned(),
                    Vec::new(),
                ),
            };
            let cause = format!("the CAA record at {name} {cause}");
            let secrecy = pass.estate.secrecy(&key.name, "CAA");
            let values = Vec::from_iter(values.iter().map(|value| secrecy.show(value)));
            let problem = certificate.blocked(pass.now, &cause, &remedy);
            let owner = pass
                .estate
                .record_owner(&zone, &key)
                .filter(|_| name_secrecy == Secrecy::Plain);
            problem.comparing("caa", expected, values).fixed_by(owner)
        })
}

struct Request<'a> {
    estate: &'a Estate<'a>,
    dns: &'a PublicDns<'a>,
    issuers: &'a [&'a str],
    is_wildcard: bool,
}

impl Request<'_> {
    /// The first CAA set at or above `name` decides alone. At a CNAME that is the set at the end
    /// of the chain; if there is none, the search goes on above the name, never above the target.
    fn climb(&self, name: &DnsName, needs: &mut Needs) -> CheckResult<Refusal> {
        // Zones of one name share one climb, whose cost would otherwise multiply at each label.
        let mut above: Option<CheckResult<Refusal>> = None;
        let mut go_up = |needs: &mut Needs| {
            let climb = || {
                name.parent()
                    .map_or(CheckResult::Pass, |parent| self.climb(&parent, needs))
            };
            above.get_or_insert_with(climb).clone()
        };
        self.dns.resolve(name, needs, |end, needs| match end {
            ChainEnd::Node(node, followed) if node.has("CAA") => self.decide(node, followed),
            ChainEnd::Node(..) => go_up(needs),
            ChainEnd::Outside(target) if target != name && HostFacts::of(target).has_no_caa => {
                go_up(needs)
            }
            ChainEnd::Outside(_) | ChainEnd::Loop(_) => CheckResult::Elsewhere,
        })
    }

    fn decide(&self, node: Node<'_>, followed: &[&DnsName]) -> CheckResult<Refusal> {
        let Some(first) = node.of_type("CAA").next() else {
            return CheckResult::Pass;
        };
        // An alias stands for the CAA set of another name in its zone.
        let aliased = first
            .data
            .alias
            .as_ref()
            .and_then(|_| node.zone.hosts(first).next());
        let node = aliased.map_or(node, |target| node.zone.at(&target));
        let key = node.of_type("CAA").next().unwrap_or(first).key.clone();
        let values = Vec::from_iter(
            node.of_type("CAA")
                .flat_map(RecordSet::all_values)
                .map(str::to_owned),
        );
        let escapes = node.zone.id.provider().escapes();
        let properties = values
            .iter()
            .filter_map(|value| caa_property(value, escapes));
        match self.refusal_by(&Vec::from_iter(properties)) {
            Some(cause) => {
                let secrecy = |cname: &&DnsName| self.estate.secrecy(cname, "CNAME");
                let name_secrecy = followed.last().map_or(Secrecy::Plain, secrecy);
                CheckResult::Fail(Refusal {
                    zone: node.zone.id.clone(),
                    key,
                    values,
                    cause,
                    name_secrecy,
                })
            }
            None => CheckResult::Pass,
        }
    }

    fn refusal_by(&self, properties: &[CaaProperty]) -> Option<Cause> {
        if properties
            .iter()
            .any(|each| each.is_critical && !KNOWN_TAGS.contains(&&*each.tag))
        {
            return Some(Cause::UnknownCriticalTag);
        }
        let with_tag = |tag: &'static str| properties.iter().filter(move |each| each.tag == tag);
        let has = |tag| with_tag(tag).next().is_some();
        let tag = if self.is_wildcard && has("issuewild") {
            "issuewild"
        } else {
            "issue"
        };
        let names_issuer = |property: &CaaProperty| {
            let named = property.text.split(';').next().unwrap_or_default().trim();
            self.issuers
                .iter()
                .any(|issuer| issuer.eq_ignore_ascii_case(named))
        };
        (has(tag) && !with_tag(tag).any(names_issuer)).then_some(Cause::NotListed(tag))
    }
}
