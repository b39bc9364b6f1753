//! `cert_caa`: a CAA record does not allow the certificate's issuer (RFC 8659).

use zonedrift_model::dialect::HostFacts;
use zonedrift_model::{DnsName, Kind, RecordKey, RecordSet, ZoneId, ZoneSetting};

use super::certificates::{WatchedCertificate, watched_certificates};
use super::checker::Checker;
use super::draft::Problem;
use crate::estate::{Estate, Sensitivity};
use crate::evaluation::FaultLocation;
use crate::lookup::{ChainEnd, CheckResult, Cnames, Needs, Node, PublicDns};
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

/// The relevant CAA record set, when it does not allow the issuer.
#[derive(Clone)]
struct Denial {
    zone: ZoneId,
    key: RecordKey,
    values: Vec<String>,
    cause: Cause,
    /// Whether the name of the set is the value of a sensitive CNAME.
    name_sensitivity: Sensitivity,
}

#[derive(Clone, PartialEq)]
enum Cause {
    /// No value with this tag names the issuer.
    NotListed(&'static str),
    /// The same, because of the values that this feature of the DNS provider adds.
    ShutOutBy(&'static str, &'static str),
    UnknownCriticalTag,
}

pub fn check(checker: &mut Checker<'_>) {
    for certificate in
        watched_certificates(checker.estate).filter(WatchedCertificate::depends_on_dns)
    {
        for domain in &certificate.live.domains {
            let mut draft = certificate.draft(Kind::CertCaa, Some(domain));
            let result = check_domain(checker, &certificate, domain, &mut draft.needs);
            checker.report_result(draft, result);
        }
    }
}

/// Checks one domain, and adds the reads that it used to `needs`.
pub fn check_domain(
    checker: &Checker<'_>,
    certificate: &WatchedCertificate<'_>,
    domain: &DnsName,
    needs: &mut Needs,
) -> CheckResult<Problem> {
    let caa = CaaCheck {
        estate: checker.estate,
        dns: checker.dns,
        issuers: (certificate.dialect.caa_issuers)(certificate.id),
        is_wildcard: domain.wildcard_base().is_some(),
    };
    caa.check_closest_caa(&domain.without_wildcard(), needs)
        .map(|denial| {
            let Denial {
                zone,
                key,
                values,
                cause,
                name_sensitivity,
            } = denial;
            let name = name_sensitivity.show(&key.name);
            let issuer = caa.issuers[0];
            let unlisted = match cause {
                Cause::ShutOutBy(feature, tag) => {
                    format!(", since {feature} adds unlisted {tag} values for other authorities")
                }
                _ => String::new(),
            };
            let (cause, remedy, expected) = match cause {
                Cause::NotListed(tag) | Cause::ShutOutBy(_, tag) => {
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
            let cause = format!("the CAA record at {name} {cause}{unlisted}");
            let sensitivity = checker.estate.sensitivity(&key.name, "CAA");
            let values = Vec::from_iter(values.iter().map(|value| sensitivity.show(value)));
            let problem = certificate.blocked(checker.now, &cause, &remedy);
            let owner = checker
                .estate
                .record_owner(&zone, &key)
                .filter(|_| name_sensitivity == Sensitivity::Plain);
            problem
                .with_diff("caa", expected, values)
                .fixed_by(owner)
                .located_at(FaultLocation::records(&zone, &key.name, &["CAA"]))
        })
}

struct CaaCheck<'a> {
    estate: &'a Estate<'a>,
    dns: &'a PublicDns<'a>,
    issuers: &'a [&'a str],
    is_wildcard: bool,
}

impl CaaCheck<'_> {
    /// Finds the first CAA set at or above `name`, and checks only that one. CNAMEs are followed,
    /// but if the target has no CAA set, the search continues at the parent of `name`, not of the
    /// target.
    fn check_closest_caa(&self, name: &DnsName, needs: &mut Needs) -> CheckResult<Denial> {
        // Search the parent only once. Otherwise zones with the same name multiply the work at each
        // label.
        let mut parent_result: Option<CheckResult<Denial>> = None;
        let mut check_parent = |needs: &mut Needs| {
            let search = || {
                name.parent().map_or(CheckResult::Pass, |parent| {
                    self.check_closest_caa(&parent, needs)
                })
            };
            parent_result.get_or_insert_with(search).clone()
        };
        self.dns
            .resolve(name, Cnames::Visible, needs, |end, needs| match end {
                ChainEnd::Node(node, followed) if node.has("CAA") => {
                    self.check_caa_set(node, followed, needs)
                }
                ChainEnd::Node(..) => check_parent(needs),
                ChainEnd::Outside(target) if target != name && HostFacts::of(target).has_no_caa => {
                    check_parent(needs)
                }
                ChainEnd::Outside(_) | ChainEnd::Loop(_) => CheckResult::Inconclusive,
            })
    }

    fn check_caa_set(
        &self,
        node: Node<'_>,
        followed: &[&DnsName],
        needs: &mut Needs,
    ) -> CheckResult<Denial> {
        let Some(first) = node.of_type("CAA").next() else {
            return CheckResult::Pass;
        };
        // An alias points at the CAA set of another name in the same zone.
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
        let mut properties = Vec::from_iter(properties);
        let sensitivity = |cname: &&DnsName| self.estate.sensitivity(cname, "CNAME");
        let name_sensitivity = followed.last().map_or(Sensitivity::Plain, sensitivity);
        let result = |cause: Option<Cause>| {
            cause.map_or(CheckResult::Pass, |cause| {
                CheckResult::Fail(Denial {
                    zone: node.zone.id.clone(),
                    key: key.clone(),
                    values: values.clone(),
                    cause,
                    name_sensitivity,
                })
            })
        };
        let listed_cause = self.denial_cause(&properties);
        let as_listed = result(listed_cause.clone());
        let proxy = node.zone.id.provider().dialect().zones.proxy.as_ref();
        let Some(proxy) = proxy.filter(|_| key.name == node.zone.name) else {
            return as_listed;
        };
        for (issuer, tag) in proxy
            .caa_issuers
            .iter()
            .flat_map(|issuer| [(issuer, "issue"), (issuer, "issuewild")])
        {
            properties.push(CaaProperty {
                is_critical: false,
                tag: tag.into(),
                text: (*issuer).into(),
            });
        }
        let cause = self.denial_cause(&properties);
        if cause == listed_cause {
            return as_listed;
        }
        let cause = cause.map(|cause| match cause {
            Cause::NotListed(tag) => Cause::ShutOutBy(proxy.certificates, tag),
            cause => cause,
        });
        node.zone
            .by_setting(ZoneSetting::AddsCaa, needs, result(cause), as_listed)
    }

    fn denial_cause(&self, properties: &[CaaProperty]) -> Option<Cause> {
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
